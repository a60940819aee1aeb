#include "isa/program/unit_cycles.hpp"

#include <stdexcept>
#include <utility>

#include "isa/machine/peaks.hpp"
#include "isa/program/alu_operands.hpp"

namespace mlasim {
namespace {

using enum ElementType;

std::int64_t type_cycles(ElementType type, const Machine::Array& array) {
  const int size = size_of(type);
  if (!is_float(type)) return size == 1 ? 1 : size == 2 ? array.int16_cycles : array.int32_cycles;
  if (size == 1) return array.float8_cycles;
  if (size == 2) return type == kFloat16 ? array.float16_cycles : array.bfloat16_cycles;
  return type == kFloat32 ? array.float32_cycles : array.float64_cycles;
}

/// A 16-bit integer goes through the multipliers in parts, each of which meets each of the other's.
std::int64_t pixel_cycles(const ArrayProduct& op, const Machine::Array& array) {
  const std::int64_t input = type_cycles(op.input.type, array);
  const std::int64_t weight = type_cycles(op.weight_type, array);
  const bool both_in_parts =
      !is_float(op.input.type) && size_of(op.input.type) == 2 && size_of(op.weight_type) == 2;
  return both_in_parts ? input * weight : std::max(input, weight);
}

/// A lane has 32 bits.
constexpr bool takes_two_passes(ElementType type) {
  return is_wide_integer(type) || type == kFloat64;
}

template <class Op>
std::int64_t passes(const Op& op, const Machine::Vector& /*vector*/) {
  return takes_two_passes(op.input.type) || takes_two_passes(op.output.type) ? 2 : 1;
}

/// Entries are only moved, whatever their size.
std::int64_t passes(const Table& table, const Machine::Vector& /*vector*/) {
  return takes_two_passes(table.input.type) ? 2 : 1;
}

std::int64_t passes(const Alu& alu, const Machine::Vector& vector) {
  const bool iterates = alu.op == AluOp::kPower || alu.op == AluOp::kQuotient ||
                        alu.op == AluOp::kRemainder ||
                        (alu.op == AluOp::kFunction && alu.function >= RealFunction::kSqrt);
  const bool is_wide = reads_any(alu, takes_two_passes) || takes_two_passes(alu.output.type);
  return (iterates ? vector.function_cycles : 1) * (is_wide ? 2 : 1);
}

/// Groups of channels that go through the lanes together, and the passes that each takes.
std::pair<std::int64_t, std::int64_t> vector_work(const Operation& operation,
                                                  const Machine::Vector& vector) {
  const auto work = [&]<class Op>(const Op& op) -> std::pair<std::int64_t, std::int64_t> {
    if constexpr (std::is_same_v<Op, Pool>) {
      return {outer_count(op.shape) * op.window.taps() * ceil_div(op.shape[3], vector.pool_lanes),
              passes(op, vector)};
    } else if constexpr (requires { op.output; }) {
      return {outer_count(op.shape) * ceil_div(op.shape[3], vector.lanes), passes(op, vector)};
    } else {
      throw std::logic_error("not an operation of the vector unit");
    }
  };
  return std::visit(work, operation);
}

}  // namespace

double dram_bytes_per_cycle(const Machine& machine) {
  return peak_dram_mb_per_s(machine) / static_cast<double>(machine.clock_mhz);
}

// The array holds one block of weights while every pixel streams past it. Its port takes in
// `depth` channels in a pixel's time, so pixels that are only stepped over can hold it up.
Cycle array_cycles(const Operation& operation, const Machine::Array& array) {
  const auto cycles = [&](const ArrayProduct& op, std::int64_t input_blocks, std::int64_t channels,
                          std::int64_t depth) {
    const std::int64_t blocks =
        ceil_div(op.shape[3], array.columns) * op.window.taps() * input_blocks;
    const std::int64_t pixel = pixel_cycles(op, array);
    Cycle each = Cycle{outer_count(op.shape) * pixel} + array.weight_load_cycles;
    if (array.streams_whole_rows) {
      const std::int64_t passing = (op.shape[2] - std::int64_t{1}) * op.window.stride[1] + 1;
      each = std::max(each, Cycle{ceil_div(passing * std::min(channels, depth), depth)} *
                                op.shape[0] * op.shape[1] * pixel);
    }
    return each * blocks + array.latency_cycles;
  };
  if (const auto* conv = std::get_if<Conv>(&operation)) {
    return cycles(*conv, ceil_div(conv->input_channels, array.rows), conv->input_channels,
                  array.rows);
  }
  // With one input channel for each output, only one row of the array has work.
  const auto& depthwise = std::get<Depthwise>(operation);
  return cycles(depthwise, 1, depthwise.shape[3] / depthwise.multiplier, array.columns);
}

std::int64_t array_macs(const Operation& operation) {
  const auto* conv = std::get_if<Conv>(&operation);
  const ArrayProduct& op =
      conv != nullptr ? static_cast<const ArrayProduct&>(*conv) : std::get<Depthwise>(operation);
  return outer_count(op.shape) * op.shape[3] * op.window.taps() *
         (conv != nullptr ? conv->input_channels : 1);
}

std::int64_t vector_elements(const Operation& operation) {
  return vector_work(operation, {.lanes = 1, .pool_lanes = 1}).first;
}

Cycle vector_cycles(const Operation& operation, const Machine::Vector& vector) {
  const auto [groups, each] = vector_work(operation, vector);
  return Cycle{groups * each} + vector.latency_cycles;
}

}  // namespace mlasim
