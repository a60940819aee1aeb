#include "sim/report/tensor_files.hpp"

#include <fmt/core.h>

#include <map>
#include <ostream>
#include <string>

#include "kernels/core/file.hpp"
#include "kernels/core/staged_file.hpp"
#include "sim/import/npy.hpp"
#include "sim/report/json.hpp"
#include "sim/report/text.hpp"

namespace mlasim {

void save_outputs(std::span<const Tensor> outputs, const std::filesystem::path& folder,
                  const EmptyOutputs& empty) {
  const auto path = [&](std::size_t i) { return folder / fmt::format("output_{}.npy", i); };
  write_together([&] {
    for (const auto& [position, output] : empty) save_empty_npy(output, path(position));
    std::size_t position = 0;
    for (const Tensor& output : outputs) {
      while (empty.contains(position)) ++position;
      save_npy(output, path(position++));
    }
  });
}

void dump_tensors(std::span<const CapturedTensor> tensors, const std::filesystem::path& folder) {
  std::map<std::string, int> uses;
  json::array index;
  write_together([&] {
    for (const auto& [info, value] : tensors) {
      // No stem has a tilde, so a numbered name cannot be another tensor's.
      const std::string stem = file_stem(info.name);
      const int use = ++uses[stem];
      const std::string file = use == 1 ? stem + ".npy" : fmt::format("{}~{}.npy", stem, use);
      save_npy(value, folder / file);
      index.push_back(json::object{{"name", info.name},
                                   {"file", file},
                                   {"scales", array_of(info.quantization.scales)},
                                   {"zero_points", array_of(info.quantization.zero_points)},
                                   {"axis", info.quantization.axis}});
    }
    write_file(folder / "tensors.json",
               [&](std::ostream& out) { out << json_document({{"tensors", index}}); });
  });
}

}  // namespace mlasim
