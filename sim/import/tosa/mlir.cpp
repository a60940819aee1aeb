// Hands MLIR text to the plug-in that has MLIR's parser.

#include <dlfcn.h>

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/tosa/description.hpp"
#include "sim/import/tosa/import.hpp"

namespace mlasim::tosa {
namespace {

/// It stays loaded, since the constants that it reads are freed by its code.
MlirReader& load_reader() {
  // The loader finds a bare name through the RPATH that packaging/plugins.cmake gives the caller.
  void* library = dlopen("mlasim_mlir.so", RTLD_LAZY | RTLD_LOCAL);
  void* reader = library != nullptr ? dlsym(library, kMlirReader) : nullptr;
  if (reader == nullptr) {
    refuse(
        "MLIR text needs the plug-in mlasim_mlir.so, which cannot be loaded: {}\n"
        "If a library of MLIR or LLVM is missing: apt install libmlir-22\n"
        "If the plug-in is: apt install libmlir-22-dev llvm-22-dev, then build or install mlasim "
        "from its source again. .tosa files need none of this.",
        dlerror());  // NOLINT(concurrency-mt-unsafe): per thread.
  }
  return *reinterpret_cast<MlirReader*>(reader);
}

/// Where the string that opens at `quote` ends.
std::size_t end_of_string(std::string_view text, std::size_t quote) {
  while ((quote = text.find('"', quote + 1)) != std::string_view::npos) {
    if ((quote - text.find_last_not_of('\\', quote - 1)) % 2 == 1) return quote;
  }
  return text.size();
}

/// MLIR's parser recurses at each bracket, with no limit of its own.
void require_shallow(std::string_view text) {
  constexpr int kMostBrackets = 256;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      at = end_of_string(text, at);
    } else if (letter == '/') {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (letter == '-' && text.substr(at).starts_with("->")) {
      ++at;
    } else if (letter == '(' || letter == '[' || letter == '{' || letter == '<') {
      require(++depth <= kMostBrackets, "brackets are nested more than {} deep", kMostBrackets);
    } else if (letter == ')' || letter == ']' || letter == '}' || letter == '>') {
      depth = std::max(depth - 1, 0);
    }
  }
}

}  // namespace

Graph import_mlir(const std::filesystem::path& path, const ShapeHints& hints) {
  const std::string file = read_text(path);
  const std::string_view text = without_byte_order_mark(file);
  require(!text.starts_with("ML\xEFR"), "this is MLIR bytecode; mlir-opt prints it as text");
  require(text.find('\0') == std::string_view::npos,
          "this is binary or UTF-16, but MLIR text is UTF-8");
  require_shallow(text);

  Description model;
  std::string refusal;
  load_reader()(text, model, refusal);
  require(refusal.empty(), "{}", refusal);
  return build_graph(model, hints);
}

}  // namespace mlasim::tosa
