#include "sim/cli/custom_options.hpp"

#include "kernels/core/custom_operators.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/run/custom_library.hpp"

namespace mlasim::cli {

Option custom_option() {
  return {"custom", "FILE...", "load custom operators from a shared library, or from C source"};
}

Option custom_cycles_option() {
  return {"custom-cycles", "NAME=N...", "what a call to a custom operator costs"};
}

void load_custom_operators(const Arguments& arguments) {
  std::map<std::string, std::string> files;  // By operator.
  for (const std::string& file : arguments.texts("custom")) {
    for (const std::string& name : init_custom_op(file)) {
      const auto [earlier, is_new] = files.emplace(name, file);
      require(is_new, "custom operator '{}' is listed in {}, and again in {}", name,
              earlier->second, file);
    }
  }
  for (const std::string& setting : arguments.texts("custom-cycles")) {
    const std::size_t equals = setting.rfind('=');
    const auto cycles = to_number<std::int64_t>(setting.substr(equals + 1));
    if (equals == std::string::npos || !cycles) {
      refuse("--custom-cycles takes NAME=N, with a whole number of cycles, not '{}'", setting);
    }
    within("--custom-cycles", [&] { set_custom_cycles(setting.substr(0, equals), *cycles); });
  }
}

}  // namespace mlasim::cli
