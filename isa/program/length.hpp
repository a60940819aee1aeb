#pragma once

#include <cstdint>

#include "isa/program/program.hpp"

namespace mlasim {

/// The instructions in all of its streams.
inline std::int64_t length_of(const Program& program) {
  std::int64_t length = 0;
  for (const Stream& stream : program.streams) length += std::ssize(stream.instructions);
  return length;
}

}  // namespace mlasim
