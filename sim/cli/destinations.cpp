#include "sim/cli/destinations.hpp"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/text.hpp"

namespace mlasim::cli {
namespace {

namespace fs = std::filesystem;

void refuse_if_read(const Arguments& arguments, const std::string& path) {
  for (const auto sources :
       {arguments.operands(), arguments.texts("machine"), arguments.texts("against"),
        arguments.texts("input"), arguments.texts("energy"), arguments.texts("arithmetic"),
        arguments.texts("area")}) {
    for (const std::string& source : sources) {
      std::error_code missing;
      require(!fs::equivalent(path, source, missing) &&
                  !fs::equivalent(path, fs::path(source) / "config.json", missing),
              "{}: the output would replace an input", path);
    }
  }
}

}  // namespace

void write_to(const std::string& path, const std::function<void(std::ostream&)>& write) {
  if (path == kStandardOutput) {
    write(std::cout);
  } else {
    write_file(path, write);
  }
}

void require_not_operand(const Arguments& arguments, const std::string& path) {
  std::error_code missing;
  require(!fs::equivalent(path, arguments.operand(), missing),
          "{}: the output would replace the input", path);
}

std::string chosen_graph_path(const Arguments& arguments) {
  std::string path = arguments.required_text("output");
  require(lower_case(fs::path(path).extension().string()) == ".graph",
          "{}: the output's name must end in .graph", path);
  return path;
}

Destinations::Destinations(const Arguments& arguments, std::initializer_list<const char*> options,
                           std::map<std::string, std::string> defaults)
    : paths_(std::move(defaults)) {
  for (const char* option : options) {
    if (const std::optional<std::string> given = arguments.text(option)) paths_[option] = *given;
  }
  std::map<fs::path, std::string> writers;
  for (const auto& [option, file] : paths_) {
    refuse_if_read(arguments, file);
    const auto [writer, is_first] = writers.emplace(fs::absolute(file).lexically_normal(), option);
    require(is_first || file == "/dev/null", "--{} and --{} both write to {}", writer->second,
            option, file);
  }
}

bool Destinations::take_standard_output() const {
  return std::ranges::any_of(paths_,
                             [](const auto& each) { return each.second == kStandardOutput; });
}

void Destinations::write(const std::string& option,
                         const std::function<void(std::ostream&)>& content) const {
  if (paths_.contains(option)) write_to(path(option), content);
}

}  // namespace mlasim::cli
