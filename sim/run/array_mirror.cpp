#include "sim/run/array_mirror.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "isa/program/assembly.hpp"
#include "isa/program/topology.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/small_float.hpp"

namespace mlasim {
namespace {

constexpr std::int64_t kMostElements = std::int64_t{1} << 26;

}  // namespace

Buffer buffer_of(const Program& program, const Port& port) {
  return {program.tensors[port.tensor], kDram, port.offset};
}

std::vector<Buffer> named_arrays(const Program& program) {
  std::vector<Buffer> arrays = program.buffers;
  for (const auto* ports : {&program.inputs, &program.outputs}) {
    for (const Port& port : *ports) {
      const Buffer array = buffer_of(program, port);
      if (std::ranges::count(arrays, array) == 0) arrays.push_back(array);
    }
  }
  return arrays;
}

std::optional<Buffer> find_array(const Program& program, std::string_view name) {
  for (Buffer& array : named_arrays(program)) {
    if (name == array.name) return array;
    if (!name.starts_with(array.name + '@')) continue;
    const Place place = parse_place(name.substr(array.name.size() + 1));
    for_each_in(place, [&](Place memory) {
      require(includes(array.place, memory), "{} is in {}, not in {}", array.name,
              to_string(array.place), to_string(memory));
    });
    array.name = name;
    array.place = place;
    return array;
  }
  for (std::size_t i = 0; i < program.outputs.size(); ++i) {
    if (name == fmt::format("output_{}", i)) return buffer_of(program, program.outputs[i]);
  }
  return std::nullopt;
}

std::vector<ArrayMirror> ArrayMirror::of(const Buffer& buffer) {
  const std::int64_t tiles = buffer.place.rows * buffer.place.columns;
  require(tiles * element_count(buffer.shape) <= kMostElements,
          "{} has more than {} elements, the most that can be followed", buffer.name,
          kMostElements);
  std::vector<ArrayMirror> mirrors;
  for_each_in(buffer.place, [&](Place memory) {
    Buffer own = buffer;
    own.place = memory;
    if (tiles > 1) own.name = own.name.substr(0, own.name.find("@tile")) + '@' + to_string(memory);
    mirrors.push_back(ArrayMirror(std::move(own)));
  });
  return mirrors;
}

ArrayMirror::ArrayMirror(Buffer array)
    : array_(std::move(array)), bytes_(array_.byte_size()), written_(bytes_.size()) {}

// Between frames the host writes DRAM, and nothing else.
void ArrayMirror::start_frame(const ChipView& chip) {
  stamps_.assign(element_count(array_.shape), {});
  if (array_.place != kDram || !chip.has_values()) return;
  chip.read(kDram, static_cast<std::int64_t>(array_.offset), bytes_);
  find_written(chip, 0, std::ssize(bytes_));
}

void ArrayMirror::find_written(const ChipView& chip, std::int64_t first, std::int64_t size) {
  if (chip.is_written(kDram, {static_cast<std::int64_t>(array_.offset) + first, size})) {
    std::fill_n(written_.begin() + first, size, true);
  } else if (size > 1) {
    find_written(chip, first, size / 2);
    find_written(chip, first + size / 2, size - size / 2);
  }
}

std::vector<Region> ArrayMirror::follow(const Commit& commit, const ChipView& chip) {
  std::vector<Region> elements;
  if (!chip.has_values()) return elements;
  const Region whole(static_cast<std::int64_t>(array_.offset), std::ssize(bytes_));
  const int element_bytes = size_of(array_.type);
  for (const Access& access : commit.accesses) {
    if (!access.writes() || !includes(access.place, array_.place)) continue;
    if (!access.region.overlaps(whole)) continue;
    access.region.for_each_run([&](std::int64_t offset, std::int64_t size) {
      const std::int64_t begin = std::max(offset, whole.begin()) - whole.begin();
      const std::int64_t end = std::min(offset + size, whole.end()) - whole.begin();
      if (begin >= end) return;
      chip.read(array_.place, whole.begin() + begin, std::span(bytes_).subspan(begin, end - begin));
      std::fill(written_.begin() + begin, written_.begin() + end, true);
      const std::int64_t first = begin / element_bytes;
      const Region& run = elements.emplace_back(first, ceil_div(end, element_bytes) - first);
      std::fill_n(stamps_.begin() + first, run.size(),
                  Stamp{&commit.stream, commit.position, commit.end});
    });
  }
  return elements;
}

Tensor ArrayMirror::value() const { return {array_.type, array_.shape, SharedBytes(bytes_)}; }

std::string ArrayMirror::element_text(std::int64_t position) const {
  return dispatch(array_.type, [&](auto element) {
    std::memcpy(&element, &bytes_[position * sizeof element], sizeof element);
    if (!is_small_float(array_.type)) return fmt::to_string(element);
    const double value = decode_float(array_.type, static_cast<std::uint16_t>(element));
    return fmt::to_string(static_cast<float>(value));
  });
}

bool ArrayMirror::is_written(std::int64_t position) const {
  const auto first = written_.begin() + position * size_of(array_.type);
  return std::all_of(first, first + size_of(array_.type), std::identity{});
}

std::vector<std::uint8_t> ArrayMirror::written() const {
  std::vector<std::uint8_t> flags(element_count(array_.shape));
  for (std::int64_t i = 0; i < std::ssize(flags); ++i) flags[i] = is_written(i) ? 1 : 0;
  return flags;
}

std::optional<Writer> ArrayMirror::writer(const Program& program, std::int64_t position) const {
  const auto& [stream, instruction, end] = stamps_.at(position);
  if (stream == nullptr) return std::nullopt;
  return Writer{stream->core, instruction, end,
                source_location(program, stream->instructions[instruction])};
}

}  // namespace mlasim
