#include "sim/export/program_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "isa/program/binary.hpp"
#include "isa/program/topology.hpp"
#include "isa/program/word.hpp"
#include "kernels/core/file.hpp"
#include "sim/import/npy.hpp"
#include "sim/run/frame_stack.hpp"
#include "sim/trace/text_format.hpp"
#include "sim/trace/tracer.hpp"

namespace mlasim::stimulus {
namespace {

namespace fs = std::filesystem;

/// As in "tile_3_1", "ev_2" and "engine_0".
std::string stem_of(Place core) {
  if (core.kind == PlaceKind::kTile) return fmt::format("tile_{}_{}", core.row, core.column);
  return fmt::format("{}_{}", name_of(core.kind), core.column);
}

MemoryImage image_of(const Stream& stream) {
  std::vector<std::byte> bytes;
  for (const Instruction& instruction : stream.instructions) {
    const Word word = encode(instruction);
    bytes.insert(bytes.end(), word.begin(), word.end());
  }
  return {0, SharedBytes(std::move(bytes))};
}

class ProgramFiles {
 public:
  ProgramFiles(const Program& program, WordFormat word, fs::path folder)
      : program_(program), word_(word), folder_(std::move(folder)) {}

  Manifest save(const InputSource& source, const RunResult& result, std::int64_t dram_end) && {
    save_program(program_, folder_ / "program.mla");
    manifest_.parameters = {{"frames", result.frames}, {"word_bytes", word_.bytes}};
    if (result.timed()) manifest_.parameters.push_back({"cycles", result.cycles.count});
    for (const Stream& stream : program_.streams) save_stream(stream);
    for (const Layer& layer : program_.layers) {
      manifest_.layers.push_back({std::ssize(manifest_.layers), layer.name, layer.op});
    }

    FrameStack stack(inputs_of(program_), result.frames);
    for (int frame = 0; frame < result.frames; ++frame) stack.add(source(frame));
    save_ports("input", program_.inputs, std::move(stack).take());
    save_ports("output", program_.outputs, result.outputs);

    const MemoryImage dram = initial_dram(source(0));
    dram.save(folder_ / "dram", word_);
    dram_end = std::max(dram_end, dram.end());
    for (const PlacedTensor& port : manifest_.tensors) {
      dram_end = std::max(dram_end, port.placement.base + port.placement.bytes);
    }
    manifest_.parameters.push_back({"dram_words", ceil_div(dram_end, word_.bytes)});
    return std::move(manifest_);
  }

 private:
  void save_stream(const Stream& stream) {
    const std::string stem = stem_of(stream.core);
    image_of(stream).save(folder_ / stem, {kWordBytes});
    manifest_.streams.push_back({to_string(stream.core), stem, std::ssize(stream.instructions)});
    manifest_.parameters.push_back({stem + "_instructions", std::ssize(stream.instructions)});
  }

  MemoryImage initial_dram(std::span<const Tensor> inputs) const {
    MemoryImage dram;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      dram.add(static_cast<std::int64_t>(program_.inputs[i].offset), inputs[i].storage());
    }
    for (const Constant& constant : program_.constants) {
      dram.add(static_cast<std::int64_t>(constant.offset), constant.load());
    }
    return dram;
  }

  void save_ports(std::string_view kind, std::span<const Port> ports,
                  std::span<const Tensor> stacked) {
    manifest_.parameters.push_back({fmt::format("{}s", kind), std::ssize(ports)});
    for (std::size_t i = 0; i < ports.size(); ++i) {
      const std::string role = fmt::format("{}_{}", kind, i);
      const TensorInfo& info = program_.tensors[ports[i].tensor];
      const auto base = static_cast<std::int64_t>(ports[i].offset);
      save_npy(stacked[i], folder_ / (role + ".npy"));
      MemoryImage(0, stacked[i].storage()).save(folder_ / role, {1});
      manifest_.tensors.push_back({info, role, dense_placement(info, base, word_)});
      manifest_.parameters.push_back({role + "_base", base});
      manifest_.parameters.push_back({role + "_bytes", info.byte_size()});
    }
  }

  const Program& program_;
  WordFormat word_;
  fs::path folder_;
  Manifest manifest_;
};

}  // namespace

bool DramReach::on_commit(const Commit& commit, const ChipView& /*chip*/) {
  for (const Access& access : commit.accesses) {
    if (access.place == kDram) end_ = std::max(end_, access.region.end());
  }
  return true;
}

Manifest save_program_files(const Program& program, const Machine& machine,
                            const InputSource& inputs, const RunResult& result,
                            const DramReach& reach, WordFormat dram_word, const fs::path& folder) {
  write_file(folder / "trace_header.txt", [&](std::ostream& out) {
    out << trace::version_line() << '\n';
    for (const trace::Event& event : trace::identity_events(program, machine)) {
      out << trace::to_line(event) << '\n';
    }
  });
  return ProgramFiles(program, dram_word, folder).save(inputs, result, reach.end());
}

}  // namespace mlasim::stimulus
