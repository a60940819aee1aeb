#include "sim/run/custom_library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cstdlib>
#include <ostream>
#include <system_error>

#include "kernels/core/custom_operators.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/launcher.hpp"
#include "kernels/core/temporary_folder.hpp"
#include "sim/run/mlasim_custom.h"

namespace mlasim {
namespace {

namespace fs = std::filesystem;

static_assert(MLASIM_BOOL == static_cast<int>(ElementType::kBool) &&
              MLASIM_MXINT8 + 1 == names(ElementType{}).size());

constexpr std::string_view kHeaderText =
#include "custom_header.inc"
    ;

/// A call as C sees it, with the bytes that its tensors point to.
class ForeignCall {
 public:
  explicit ForeignCall(const CustomCall& call) : call_(call) {
    for (const auto* list : {&call.inputs, &call.outputs}) {
      for (const TensorInfo& info : *list) {
        const auto& [scales, zero_points, axis] = info.quantization;
        tensors_.push_back({static_cast<std::int32_t>(info.type), count_of(info.shape),
                            info.shape.data(), element_count(info.shape), nullptr, count_of(scales),
                            axis, scales.data(), zero_points.data()});
      }
    }
  }

  /// The inputs are copied, so that a function which writes to them spoils nothing else.
  void give_data(std::span<const Tensor> inputs) {
    for (const Tensor& input : inputs) {
      data_.emplace_back(input.bytes().begin(), input.bytes().end());
    }
    for (const TensorInfo& output : call_.outputs) data_.emplace_back(output.byte_size());
    for (std::size_t i = 0; i < tensors_.size(); ++i) tensors_[i].data = data_[i].data();
  }

  mlasim_custom_call view() const {
    return {call_.name.c_str(),
            call_.attributes.c_str(),
            std::ssize(call_.attributes),
            count_of(call_.inputs),
            count_of(call_.outputs),
            tensors_.data(),
            tensors_.data() + call_.inputs.size()};
  }

  std::vector<Tensor> take_outputs() {
    std::vector<Tensor> outputs;
    for (const TensorInfo& info : call_.outputs) {
      std::vector<std::byte>& bytes = data_[call_.inputs.size() + outputs.size()];
      const Tensor raw(info.type, info.shape, SharedBytes(std::move(bytes)));
      // C can store what the type lacks, such as a bool of 2.
      const bool narrow = !is_float(info.type) && bits_of(info.type) < 8 * size_of(info.type);
      outputs.push_back(narrow ? Tensor::of_integers(info.type, info.shape, raw.integers()) : raw);
    }
    return outputs;
  }

 private:
  static std::int32_t count_of(const auto& list) { return static_cast<std::int32_t>(list.size()); }

  const CustomCall& call_;
  std::vector<mlasim_custom_tensor> tensors_;  ///< The inputs, then the outputs.
  std::vector<std::vector<std::byte>> data_;
};

CustomOperator adapt(const mlasim_custom_operator& foreign) {
  CustomOperator op;
  op.run = [run = foreign.run](const CustomCall& call, std::span<const Tensor> inputs) {
    ForeignCall arguments(call);
    arguments.give_data(inputs);
    const mlasim_custom_call view = arguments.view();
    if (const char* failure = run(&view)) refuse("{}", failure);
    return arguments.take_outputs();
  };
  if (foreign.cycles == nullptr) return op;
  op.cycles = [cycles = foreign.cycles](const CustomCall& call) {
    const ForeignCall arguments(call);
    const mlasim_custom_call view = arguments.view();
    return cycles(&view);
  };
  return op;
}

/// The library stays loaded for as long as the process lives, as its operators stay registered.
std::vector<std::string> load(const fs::path& file) {
  void* const handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) refuse("cannot be loaded as a shared library: {}", dlerror());
  const auto* library =
      static_cast<const mlasim_custom_library*>(dlsym(handle, "mlasim_custom_operators"));
  require(library != nullptr, "lists no operators with MLASIM_CUSTOM_OPERATORS");
  require(library->version >= 1 && library->version <= MLASIM_CUSTOM_VERSION,
          "has version {} of the interface, but this mlasim loads up to version {}",
          library->version, MLASIM_CUSTOM_VERSION);
  require(library->operator_count > 0 && library->operators != nullptr, "lists no operators");

  std::vector<std::string> names;
  for (const auto& op : std::span(library->operators, library->operator_count)) {
    require(op.name != nullptr && op.run != nullptr, "its operator {} lacks a name or a function",
            names.size());
    register_custom_operator(names.emplace_back(op.name), adapt(op));
  }
  return names;
}

fs::path cache_folder() {
  const char* const cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return fs::path(cache) / "mlasim";
  const char* const home = std::getenv("HOME");
  require(home != nullptr && *home == '/',
          "compiling it needs HOME or XDG_CACHE_HOME, for a cache");
  return fs::path(home) / ".cache" / "mlasim";
}

/// A folder of this process's own in the cache, with the header in it, for as long as this lives.
class Workshop {
 public:
  explicit Workshop(const fs::path& cache) : folder_(cache, "build") {
    write_file(folder_.path() / "mlasim" / "mlasim_custom.h",
               [](std::ostream& out) { out << kHeaderText; });
  }

  /// Runs cc, and returns the file that it made. Refuses with what it printed if it fails.
  fs::path compile(std::vector<std::string> words, const fs::path& source) const {
    fs::path product = folder_.path() / "product";
    const fs::path log = folder_.path() / "log";
    words.insert(words.begin(), {"cc", "-O2", "-fPIC", "-ffp-contract=off", "-I", folder_.path(),
                                 "-o", product, "-x", "c", source});
    pid_t child = 0;
    const int error = Launcher()
                          .open(STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC)
                          .start(child, std::move(words));
    require(error == 0, "cannot run the C compiler, cc: {}",
            std::generic_category().message(error));
    int status = 0;
    if (waitpid(child, &status, 0) == child && status == 0) return product;

    constexpr std::size_t kMostShown = 4000;
    const std::string text = read_text(log).substr(0, kMostShown);
    refuse("does not compile:\n{}", text.substr(0, text.find_last_not_of('\n') + 1));
  }

 private:
  TemporaryFolder folder_;
};

/// The library is named after the preprocessed source, so a change to a header counts too.
fs::path compiled(const fs::path& source, bool force) {
  const fs::path cache = cache_folder();
  const Workshop workshop(cache);
  const std::string content = read_text(workshop.compile({"-E", "-P"}, source));
  const boost::uuids::name_generator_sha1 digest(boost::uuids::uuid{});
  fs::path library = cache / (to_string(digest(content.data(), content.size())) + ".so");
  std::error_code error;
  if (!force && fs::exists(library, error)) return library;
  fs::rename(workshop.compile({"-shared", "-lm"}, source), library, error);
  require(!error, "cannot write {}: {}", library.string(), error.message());
  return library;
}

}  // namespace

std::vector<std::string> init_custom_op(const fs::path& file, bool force_compile) {
  map_file(file);  // Refuses what is not a readable file.
  // An absolute path is neither an option to cc, nor a name that dlopen() searches for.
  const fs::path path = fs::absolute(file);
  const bool is_source = path.extension() == ".c" || path.extension() == ".C";
  return within(file.string(),
                [&] { return load(is_source ? compiled(path, force_compile) : path); });
}

}  // namespace mlasim
