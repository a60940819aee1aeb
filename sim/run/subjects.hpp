#pragma once

// What --watch and --dump can name.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/run/array_mirror.hpp"

namespace mlasim {

/// A semaphore or a register of one core.
struct CoreCounter {
  Place core;
  bool is_register = false;
  int number = 0;

  /// As in "tile(0,0):s3".
  std::string name() const;
  std::int64_t value(const ChipView& chip) const;
};

/// Only scalar instructions and loads set one.
std::optional<Register> register_set_by(const Operation& operation);

struct Subjects {
  std::vector<ArrayMirror> arrays;
  std::vector<CoreCounter> counters;
};

/// From a buffer, input or output ("a", "a@tile(0,1)"), bytes ("dram:0x40..0x7f"), a semaphore or a
/// register ("s3", "tile(0,1):r2"), or "all": every array, and each counter that the program uses.
Subjects find_subjects(std::string_view text, const Program& program, const Machine& machine);

using LinePrinter = std::function<void(const std::string& line)>;

/// A heading, then the first elements, with a dash for each that nothing wrote.
void print_array(const ArrayMirror& mirror, const LinePrinter& print);

/// As in "a[0,0] to a[3,7]: 1 2 3 ...", for what ArrayMirror::follow() gave.
std::string describe_write(const ArrayMirror& mirror, std::span<const Region> elements);

}  // namespace mlasim
