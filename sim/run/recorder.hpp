#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "isa/program/program.hpp"
#include "sim/run/result.hpp"

namespace mlasim {

/// The tensor whose bytes `tensor` shares; itself, unless it is an alias.
std::uint32_t original_of(const Program& program, std::uint32_t tensor);

/// Puts a frame's tensors together from the slices that its instructions write.
class Recorder {
 public:
  explicit Recorder(const Program& program) : program_(program) {}

  /// Forgets the frame before.
  void start_frame(std::span<const Tensor> inputs);
  /// May be called from several threads at once, for slices that do not overlap.
  void record(const Slice& slice, std::span<const std::byte> elements);

  /// Nothing for a tensor that is neither an input, a layer's result in memory, nor their alias.
  std::optional<Tensor> value(std::uint32_t tensor) const;
  /// For each element, whether it was written. Empty for an input.
  std::span<const std::uint8_t> written(std::uint32_t tensor) const;
  /// Every tensor that has a value.
  std::vector<CapturedTensor> capture() const;

 private:
  struct Recording {
    SharedBytes bytes;
    std::span<std::byte> destination;       ///< The same bytes, if instructions write them.
    std::shared_ptr<std::uint8_t> written;  ///< A flag for each of so many elements.
    std::size_t elements = 0;
  };

  const Program& program_;
  std::vector<Recording> recordings_;  ///< As Program::tensors.
};

}  // namespace mlasim
