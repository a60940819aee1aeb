#include "sim/run/recorder.hpp"

#include <cstdlib>
#include <cstring>
#include <new>

namespace mlasim {
namespace {

/// Where the memory is fresh, the thread that records into it pays for its pages, and not this one.
template <class Byte>
std::shared_ptr<Byte> zeros(std::size_t count) {
  std::shared_ptr<Byte> bytes(static_cast<Byte*>(std::calloc(count, 1)), std::free);
  if (!bytes) throw std::bad_alloc();
  return bytes;
}

}  // namespace

std::uint32_t original_of(const Program& program, std::uint32_t tensor) {
  while (program.tensors[tensor].alias_of != kNoIndex) tensor = program.tensors[tensor].alias_of;
  return tensor;
}

void Recorder::start_frame(std::span<const Tensor> inputs) {
  recordings_.assign(program_.tensors.size(), {});
  for (std::size_t i = 0; i < recordings_.size(); ++i) {
    const ProgramTensor& tensor = program_.tensors[i];
    if (tensor.layer == kNoIndex || tensor.alias_of != kNoIndex || tensor.fused) continue;
    const auto size = static_cast<std::size_t>(tensor.byte_size());
    const auto count = static_cast<std::size_t>(element_count(tensor.shape));
    const std::shared_ptr<std::byte> bytes = zeros<std::byte>(size);
    recordings_[i] = {
        {bytes, {bytes.get(), size}}, {bytes.get(), size}, zeros<std::uint8_t>(count), count};
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    recordings_[program_.inputs[i].tensor] = {.bytes = inputs[i].storage()};
  }
}

void Recorder::record(const Slice& slice, std::span<const std::byte> elements) {
  Recording& recording = recordings_[slice.tensor];
  if (recording.destination.empty()) return;

  const auto& [tensor, frame, origin, extents] = slice;
  const std::size_t size = size_of(program_.tensors[tensor].type);
  const std::size_t run = extents[3];
  const std::byte* source = elements.data();
  for (std::size_t n = origin[0]; n < origin[0] + extents[0]; ++n) {
    for (std::size_t y = origin[1]; y < origin[1] + extents[1]; ++y) {
      for (std::size_t x = origin[2]; x < origin[2] + extents[2]; ++x, source += run * size) {
        const std::size_t first = ((n * frame[1] + y) * frame[2] + x) * frame[3] + origin[3];
        std::memcpy(&recording.destination[first * size], source, run * size);
        std::memset(recording.written.get() + first, 1, run);
      }
    }
  }
}

std::optional<Tensor> Recorder::value(std::uint32_t tensor) const {
  const SharedBytes& bytes = recordings_[original_of(program_, tensor)].bytes;
  if (bytes.size() == 0) return std::nullopt;
  return Tensor(program_.tensors[tensor].type, program_.tensors[tensor].shape, bytes);
}

std::span<const std::uint8_t> Recorder::written(std::uint32_t tensor) const {
  const Recording& recording = recordings_[original_of(program_, tensor)];
  return {recording.written.get(), recording.elements};
}

std::vector<CapturedTensor> Recorder::capture() const {
  std::vector<CapturedTensor> tensors;
  for (std::uint32_t i = 0; i < recordings_.size(); ++i) {
    if (const auto recorded = value(i)) tensors.push_back({program_.tensors[i], *recorded});
  }
  return tensors;
}

}  // namespace mlasim
