// Arrays, memory dumps, labels, prompts, reports, and the TOML files that only hold settings.

#include <algorithm>
#include <array>

#include "kernels/core/error.hpp"
#include "sim/explore/area.hpp"
#include "sim/export/layout.hpp"
#include "sim/export/manifest.hpp"
#include "sim/export/memory_dump.hpp"
#include "sim/import/arithmetic_file.hpp"
#include "sim/import/language/model.hpp"
#include "sim/import/language/prompt.hpp"
#include "sim/import/language/safetensors.hpp"
#include "sim/import/npy.hpp"
#include "sim/import/npz.hpp"
#include "sim/report/saved_report.hpp"
#include "sim/run/classifier.hpp"
#include "sim/run/energy.hpp"
#include "sim/trace/regress/suite.hpp"
#include "testbench/fuzz/targets/target.hpp"

namespace mlasim::fuzz {
namespace {

/// Gives the bytes to every reader, and refuses them only if all do.
void read_as_any(std::string_view bytes,
                 std::initializer_list<void (*)(std::string_view)> readers) {
  const auto accepts = [&](auto read) { return Target{"", read}.accepts(bytes); };
  require(std::ranges::count_if(readers, accepts) > 0, "no reader takes it");
}

void read_typed_npy(std::string_view bytes) {
  const auto type = static_cast<ElementType>(bytes.size() % names(ElementType{}).size());
  std::string note;
  parse_npy(copy_of(bytes), {.type = type, .shape = {4}}, &note).reals();
}

void read_npy(std::string_view file) {
  empty_npy_shape(copy_of(file));
  read_as_any(file, {[](auto bytes) { parse_npy(copy_of(bytes)).reals(); }, read_typed_npy});
}

void read_npz(std::string_view bytes) {
  for (const auto& [name, array] : parse_npz(copy_of(bytes))) array.reals();
}

void read_safetensors(std::string_view bytes) {
  for (const auto& [name, array] : language::parse_safetensors(copy_of(bytes))) array.reals();
}

void read_dump(std::string_view text) {
  struct Discarder : trace::EventSink {
    void put(const trace::Event& /*event*/) override {}
  } sink;
  const stimulus::WordFormat word{1 << text.size() % 4};
  const auto placement = stimulus::dense_placement({"x", ElementType::kInt8, {16}}, 8, word);
  stimulus::MemoryDump(scratch_file("dump.hex", text)).replay(placement, std::nullopt, sink);
}

void read_prompt(std::string_view text) {
  expect(!language::read_prompt(scratch_file("prompt.txt", text)).empty(), "a prompt has a token");
}

void read_config(std::string_view text) {
  language::read_model(scratch_file("config.json", text), {.has_values = false});
}

void read_settings(std::string_view file) {
  read_as_any(file,
              {[](auto text) { EnergyTable().read(text, "energy.toml"); },
               [](auto text) { AreaTable().read(text, "area.toml"); },
               [](auto text) { ArithmeticProfile{scratch_file("arithmetic.toml", text).string()}; },
               [](auto text) { stimulus::Layout{scratch_file("layout.toml", text)}; },
               [](auto text) { trace::Suite{scratch_file("suite.toml", text), "out"}; }});
}

void read_json(std::string_view file) {
  read_as_any(file,
              {read_config, [](auto text) { parse_report(text); },
               [](auto text) { stimulus::load_manifest(scratch_file("manifest.json", text)); }});
}

void read_labels(std::string_view text) {
  const std::array<TensorInfo, 1> scores{{{"scores", ElementType::kInt8, {1, 3}}}};
  const std::array outputs{Tensor::from(ElementType::kInt8, {1, 3}, std::vector{2, 3, 1})};
  expect(Classifier(text, scores, 2).rank(outputs).at(0).classes.at(0).index == 1,
         "labels leave the ranking alone");
}

}  // namespace

std::vector<Target> data_targets() {
  return {{"npy", read_npy},           {"npz", read_npz},      {"safetensors", read_safetensors},
          {"settings", read_settings}, {"json", read_json},    {"labels", read_labels},
          {"dump", read_dump},         {"prompt", read_prompt}};
}

}  // namespace mlasim::fuzz
