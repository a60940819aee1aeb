#include "sample_programs.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <ostream>
#include <random>
#include <sstream>

#include "isa/machine/description.hpp"
#include "isa/program/assembly.hpp"
#include "isa/program/fields.hpp"
#include "isa/program/instruction_rules.hpp"
#include "isa/program/word.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"

namespace mlasim {
namespace {

/// Channels must be contiguous, which one random change at a time would seldom make them.
void give_channels(auto& op) {
  if constexpr (requires { op.window; }) {
    op.shape[3] = 12;
    if constexpr (requires { op.weights; }) op.output.type = ElementType::kInt48;
    if constexpr (requires { op.input_channels; }) op.input_channels = 3;
    op.input.strides[3] = size_of(op.input.type);
    op.output.strides[3] = size_of(op.output.type);
  }
}

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  Program program() {
    program_.machine = with_settings(
        load_preset("small"), {{fmt::format("mesh.rows={}", 2 + below(4)), "l1.bytes=1MiB"}});
    if (below(2) == 0) program_.machine.name = "a #machine";
    for (int i = 0; i < 6; ++i) {
      program_.layers.push_back({name(), name(), static_cast<std::int64_t>(random_() >> 8)});
    }
    for (int i = 0; i < 6; ++i) add_tensor();
    program_.inputs = {{0, 0x10000}, {1, 0x20000}};
    program_.outputs = {{2, below(1 << 20)}, {0, 0x10000}};
    for (std::uint64_t offset = below(64); offset < 300; offset += program_.constants.back().size) {
      std::vector<std::byte> bytes(1 + below(100));
      for (std::byte& byte : bytes) byte = static_cast<std::byte>(random_());
      program_.constants.push_back({offset, bytes.size(), [bytes] { return SharedBytes(bytes); }});
    }
    for (const Place core : {tile_at(1, 1), dma_engine(1), ev_core(0)}) add_stream(core);
    program_.streams.push_back({tile_at(0, 1)});
    return program_;
  }

 private:
  std::uint32_t below(std::size_t count) { return static_cast<std::uint32_t>(random_() % count); }
  std::uint32_t below_or_none(std::size_t count) { return below(3) == 0 ? kNoIndex : below(count); }

  /// Few, so that they repeat, and awkward.
  std::string name() {
    constexpr std::array kNames{"x", "x.1", "", "a/b;c:0", "say \"#\\\"\r\n", "\u00e9\xff", "7"};
    return kNames.at(below(kNames.size()));
  }

  void add_tensor() {
    ProgramTensor tensor{{name(), static_cast<ElementType>(below(names(ElementType{}).size()))}};
    for (std::uint32_t rank = below(7); rank > 0; --rank) tensor.shape.push_back(1 + below(3));
    if (!tensor.shape.empty()) {
      auto& [scales, zero_points, axis] = tensor.quantization;
      axis = static_cast<std::int32_t>(below(tensor.shape.size()));
      while (std::ssize(scales) < tensor.shape[axis]) {
        scales.push_back(1.0F / static_cast<float>(1 + below(1'000'000)));
        zero_points.push_back(static_cast<std::int32_t>(random_()));
      }
    }
    tensor.source = below_or_none(1000);
    tensor.layer = below_or_none(program_.layers.size());
    tensor.fused = program_.tensors.size() > 4;
    program_.tensors.push_back(tensor);
    tensor.alias_of = static_cast<std::uint32_t>(program_.tensors.size() - 1);
    if (below(2) == 0) program_.tensors.push_back(tensor);
  }

  bool is_valid(const Word& word, Place core) const {
    try {
      check_instruction(decode(word), core, 2, Topology(program_.machine));
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  /// Tries a new value, small or of full width, in each part of each field, and keeps the valid
  /// ones.
  Word vary(Word word, Place core) {
    for (const WordField& field : word_fields(std::to_integer<std::size_t>(word[0]))) {
      const std::size_t size = std::gcd(field.size, 1 << below(4));
      for (std::size_t start = 0; start < field.size; start += size) {
        const std::uint64_t value = below(3) == 0 ? random_() : below(below(2) == 0 ? 3 : 16);
        Word varied = word;
        std::memcpy(&varied.at(field.position + start), &value, size);
        if (is_valid(varied, core)) word = varied;
      }
    }
    return word;
  }

  void add_slice(Stream& stream) {
    const std::optional<Bytes> size = result_size(stream.instructions.back().operation);
    if (!size || size->count > 1 << 20) return;
    const auto length = static_cast<std::uint32_t>(size->count);
    const std::uint32_t rows = 1 + below(2);
    const Extents frame = below(2) == 0 ? Extents{1, 1, rows, length} : Extents{rows, 1, 1, length};
    stream.instructions.back().slice = static_cast<std::uint32_t>(stream.slices.size());
    stream.slices.push_back({static_cast<std::uint32_t>(program_.tensors.size()),
                             frame,
                             {frame[0] - 1, 0, frame[2] - 1, 0},
                             {1, 1, 1, length}});
    program_.tensors.push_back({{name(), ElementType::kInt8, {rows, length}}});
  }

  void add_stream(Place core) {
    Stream stream{core};
    for (Operation operation : kDefaultOperations) {
      if (below(2) == 0) std::visit([](auto& op) { give_channels(op); }, operation);
      const Word word = encode({operation});
      if (!is_valid(word, core)) continue;
      stream.instructions.push_back(decode(vary(vary(word, core), core)));
      stream.instructions.back().layer = below_or_none(program_.layers.size());
      if (below(2) == 0) add_slice(stream);
    }
    program_.streams.push_back(stream);
  }

  std::mt19937_64 random_;
  Program program_;
};

}  // namespace

Program random_program(unsigned seed) { return Generator(seed).program(); }

std::vector<std::byte> bytes_of(const Constant& constant) {
  const SharedBytes bytes = constant.load();
  return {bytes.span().begin(), bytes.span().end()};
}

std::string difference(const Program& a, const Program& b) {
  const auto same_constant = [](const Constant& x, const Constant& y) {
    return x.offset == y.offset && x.size == y.size && bytes_of(x) == bytes_of(y);
  };
  if (to_toml(a.machine) != to_toml(b.machine)) return "machine";
  if (a.layers != b.layers) return "layers";
  if (a.tensors != b.tensors) return "tensors";
  if (a.inputs != b.inputs || a.outputs != b.outputs) return "ports";
  if (!std::ranges::equal(a.constants, b.constants, same_constant)) return "constants";
  return a.streams != b.streams ? "streams" : "none";
}

std::string disassembly(const Program& program) {
  std::ostringstream text;
  disassemble(program, text);
  return text.str();
}

ScratchFile::ScratchFile() {
  static int count = 0;
  path_ =
      std::filesystem::temp_directory_path() / fmt::format("mlasim-{}-{}.mla", ::getpid(), ++count);
}

ScratchFile::~ScratchFile() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

void ScratchFile::write(std::string_view bytes) const {
  write_file(path_, [&](std::ostream& out) { out << bytes; });
}

}  // namespace mlasim
