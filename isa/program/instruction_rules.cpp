// These rules run on every instruction before every run, so no message is built until it is needed.

#include "isa/program/instruction_rules.hpp"

#include <algorithm>
#include <cmath>

#include "isa/program/alu_operands.hpp"
#include "isa/program/fields.hpp"
#include "isa/program/limits.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/fixed_point.hpp"

namespace mlasim {
namespace {

using enum ElementType;

/// The types that a field may have.
struct TypeRule {
  bool (*allows)(ElementType);
  const char* text;
};

constexpr TypeRule kInteger{[](ElementType type) { return !is_float(type); }, "an integer type"};
constexpr TypeRule kFloat{is_float, "a float type"};
constexpr TypeRule kNarrowInteger{
    [](ElementType type) { return !is_float(type) && !is_wide_integer(type); },
    "an integer type that int32 holds"};
constexpr TypeRule kIntegerSum{
    [](ElementType type) { return type == kInt32 || type == kInt48 || type == kInt64; },
    "int32, int48 or int64"};
constexpr TypeRule kFloatSum{[](ElementType type) { return type == kFloat32 || type == kFloat64; },
                             "float32 or float64"};
constexpr TypeRule kDoubleSum{[](ElementType type) { return type == kFloat64; },
                              "float64, as an operand is"};

void check_type(const char* field, ElementType type, const TypeRule& rule) {
  if (!rule.allows(type)) refuse("{} is {}, but must be {}", field, name_of(type), rule.text);
}

/// Floats go with floats, and integers with integers.
void check_like_input(const char* field, ElementType type, ElementType input) {
  if (is_float(type) == is_float(input)) return;
  refuse("{} is {}, but must be {}, as the input is {}", field, name_of(type),
         is_float(input) ? kFloat.text : kInteger.text, name_of(input));
}

/// The types that `op` reads, unless it takes all.
const TypeRule* operand_rule(AluOp op) {
  using enum AluOp;
  if (op == kFunction) return &kFloat;
  if (op == kMulHigh || op == kDivide || op == kLeadingZeros) return &kNarrowInteger;
  return (op >= kAnd && op <= kShiftRight) || op == kRoundShiftRight ? &kInteger : nullptr;
}

void check_alu_types(const Alu& alu) {
  const TypeRule* const rule = operand_rule(alu.op);
  if (rule == nullptr) return;
  const auto check = [&](const char* field, ElementType type) {
    if (rule->allows(type)) return;
    refuse("{} is {}, but must be {} for op {}", field, name_of(type), rule->text, name_of(alu.op));
  };
  if (reads_a(alu)) check("a", alu.a.type);
  if (reads_b(alu)) check("b", alu.b.type);
  if (rule == &kNarrowInteger && !is_float(alu.output.type)) check("output", alu.output.type);
  require(alu.op != AluOp::kFunction || reads_a(alu), "op function takes no immediate for a");
}

void check_range(const char* field, std::int64_t value, std::int64_t min, std::int64_t max) {
  require(min <= value && value <= max, "{} is {}, but must be {} to {}", field, value, min, max);
}

/// Checks every choice and register in `value`, so that later rules can name and index by them.
template <class T>
void check_codes(const char* field, const T& value) {
  if constexpr (HasFields<T>) {
    T::fields(value, [&](const char*, const auto& part, const char*) { check_codes(field, part); });
  } else if constexpr (std::is_same_v<T, Register>) {
    const int number = static_cast<int>(value);
    if (number >= kRegisters) {
      refuse("{} uses r{}, but the last is r{}", field, number, kRegisters - 1);
    }
  } else if constexpr (NamedEnum<T>) {
    const auto code = static_cast<std::size_t>(value);
    if (code >= names(value).size()) refuse("{} holds the unknown code {}", field, code);
  }
}

/// A product of positive counts, refused if it is past `limit`.
std::int64_t bounded(const char* what, std::initializer_list<std::int64_t> factors,
                     std::int64_t limit, const char* bound = "the limit") {
  std::int64_t product = 1;
  bool overflow = false;
  for (const std::int64_t factor : factors) {
    overflow |= __builtin_mul_overflow(product, factor, &product);
  }
  if (overflow) refuse("more than 2^63 {}, but {} is {}", what, bound, limit);
  if (product > limit) refuse("{} {}, but {} is {}", product, what, bound, limit);
  return product;
}

std::int64_t fitting(const char* what, std::initializer_list<std::int64_t> factors, Bytes memory) {
  return bounded(what, factors, memory.count, "the memory's size");
}

void check_shape(const Extents& shape) {
  require(std::ranges::find(shape, 0) == shape.end(), "shape has an extent of 0");
}

void check_channels(const char* field, const Operand& operand, std::int64_t channels) {
  const int size = size_of(operand.type);
  require(channels == 1 || operand.strides[3] == size,
          "{}'s channels must be contiguous, so its last stride must be {}, not {}", field, size,
          operand.strides[3]);
}

void check_zero_point(const char* field, std::int64_t zero_point, ElementType type) {
  check_range(field, zero_point, range_of(type).min, range_of(type).max);
}

/// The rules of each operation, for one core.
class Rules {
 public:
  Rules(Place core, std::size_t stream_size, const Topology& topology)
      : core_(core), stream_size_(stream_size), topology_(topology) {}

  void check(const Wait& wait) const {
    check_range("wait's semaphore", wait.semaphore, 0, kSemaphores - 1);
  }
  void check(const Signal& signal) const {
    check_codes("signal", signal);
    check_range("signal's semaphore", signal.semaphore, 0, kSemaphores - 1);
    const Place cores = existing("signal", signal.cores);
    if (cores == kL2 || cores == kDram) {
      refuse("signal goes to {}, which is not a core", to_string(cores));
    }
  }

  void check(const Sync& /*op*/) const {}
  void check(const Scalar& op) const {
    if (op.op > AluOp::kLess) refuse("only the vector unit has op {}", name_of(op.op));
  }
  void check(const ScalarAccess& op) const {
    check_type("type", op.type, kInteger);
    memory_size("address", kLocal);
  }
  void check(const Branch& op) const {
    check_range("target", op.target, 0, static_cast<std::int64_t>(stream_size_));
  }

  void check(const Copy& op) const {
    single_memory_size("from", op.from.address.place);
    check_transfer(op.shape, op.to);
  }
  void check(const Fill& op) const { check_transfer(op.shape, op.to); }
  void check(const IndexedTransfer& op) const {
    require(op.count > 0 && op.row_bytes > 0 && op.table_rows > 0,
            "count, row_bytes and table_rows must be at least 1");
    fitting("bytes of indices", {op.count, size_of(kInt32)}, memory_size("indices", kLocal));
    fitting("packed bytes", {op.count, op.row_bytes},
            single_memory_size("packed", op.packed.place));
    bounded("bytes to move", {op.count, op.row_bytes}, kMaxTransferBytes);
    fitting("bytes before the table's last row", {op.table_rows - 1, op.table_stride},
            single_memory_size("table", op.table.place));
  }

  void check(const HostCall& op) const {
    require(op.result_bytes > 0, "result_bytes must be at least 1");
    fitting("bytes of operands", {op.operand_bytes},
            single_memory_size("operands", op.operands.place));
    fitting("bytes of results", {op.result_bytes}, single_memory_size("results", op.results.place));
  }

  void check(const Conv& op) const {
    require(op.input_channels > 0, "input_channels must be at least 1");
    const std::int64_t outputs = check_product(op, op.input_channels);
    const auto [rows, columns] = op.window.size;
    bounded("weights in whole blocks",
            {round_up(op.shape[3], Conv::kOutputBlock), rows, columns,
             round_up(op.input_channels, Conv::kInputBlock)},
            kMaxWeights);
    check_weights(op, op.stored_weights());
    const bool is_8_bit =
        !is_float(op.input.type) && size_of(op.input.type) == 1 && size_of(op.weight_type) == 1;
    bounded("MACs", {outputs, rows, columns, op.input_channels},
            is_8_bit ? kMaxConvMacs : kMaxSlowConvMacs);
  }
  void check(const Depthwise& op) const {
    require(op.multiplier > 0 && op.shape[3] % op.multiplier == 0,
            "multiplier {} does not divide the {} output channels", op.multiplier, op.shape[3]);
    const std::int64_t outputs = check_product(op, op.shape[3] / op.multiplier);
    const auto [rows, columns] = op.window.size;
    check_weights(op, bounded("weights", {op.shape[3], rows, columns}, kMaxWeights));
    bounded("taps in all", {outputs, rows, columns}, kMaxWindowSteps);
  }

  void check(const Rescale& op) const {
    check_type("input", op.input.type, kInteger);
    check_type("output", op.output.type, kInteger);
    check_scaling(op);
    check_range("left_shift", op.left_shift, 0, 31);
    check_range("shift", op.shift, 0, kMaxShift);
  }
  void check(const Convert& op) const {
    check_scaling(op);
    check_type("precision", op.precision, kFloatSum);
    require(std::isfinite(op.factor), "factor is {}, but must be finite", op.factor);
  }
  void check(const Alu& op) const {
    check_alu_types(op);
    count_outputs(op.shape, op.output);
  }
  void check(const Table& op) const {
    check_type("input", op.input.type, kInteger);
    require(op.count > 0, "count must be at least 1");
    fitting("bytes of entries", {op.count, size_of(op.output.type)}, local_size());
    count_outputs(op.shape, op.output);
  }
  void check(const Reduce& op) const {
    check_like_input("output", op.output.type, op.input.type);
    check_shape(op.shape);
    const auto [a, b, c, length] = op.shape;
    count_outputs({a, b, c, 1}, op.output);
    fitting("input elements", {a, b, c, length}, local_size());
  }
  void check(const Pool& op) const {
    check_like_input("output", op.output.type, op.input.type);
    const std::int64_t outputs = check_windowed(op, op.shape[3]);
    bounded("taps in all", {outputs, op.window.size[0], op.window.size[1]}, kMaxWindowSteps);
  }

 private:
  Bytes local_size() const { return topology_.capacity(core_.kind); }

  Place existing(const char* field, Place place) const {
    if (place == kLocal) return core_;
    if (!topology_.contains(place)) {
      refuse("{} names {}, which the machine lacks", field, to_string(place));
    }
    return place;
  }
  Bytes memory_size(const char* field, Place place) const {
    const Place memory = existing(field, place);
    if (memory.kind == PlaceKind::kEngine) {
      refuse("{} is in {}, but a DMA engine has no memory", field, to_string(memory));
    }
    return topology_.capacity(memory.kind);
  }
  Bytes single_memory_size(const char* field, Place place) const {
    const Bytes size = memory_size(field, place);
    require(place.rows == 1 && place.columns == 1,
            "{} names several tiles, which only a signal or the destination of a copy or fill may",
            field);
    return size;
  }

  void check_transfer(const Extents& shape, const Pattern& to) const {
    check_shape(shape);
    const std::int64_t runs = bounded("runs", {shape[0], shape[1], shape[2]}, kMaxTransferRuns);
    fitting("bytes to write", {runs, shape[3]}, memory_size("to", to.address.place));
    bounded("bytes to write", {runs, shape[3]}, kMaxTransferBytes);
  }

  std::int64_t count_outputs(const Extents& shape, const Operand& output) const {
    check_shape(shape);
    const auto [a, b, c, d] = shape;
    fitting("bytes of output", {a, b, c, d, size_of(output.type)}, local_size());
    return std::int64_t{a} * b * c * d;
  }

  void check_scaling(const Scaling& op) const {
    require(op.min <= op.max, "min ({}) is above max ({})", op.min, op.max);
    count_outputs(op.shape, op.output);
  }

  /// For a conv, a depthwise or a pool. Returns the number of outputs.
  std::int64_t check_windowed(const auto& op, std::int64_t input_channels) const {
    const std::int64_t outputs = count_outputs(op.shape, op.output);
    check_channels("input", op.input, input_channels);
    check_channels("output", op.output, op.shape[3]);
    const Window& window = op.window;
    for (const int axis : {0, 1}) {
      require(window.size[axis] > 0 && window.stride[axis] > 0 && window.dilation[axis] > 0,
              "window.size, window.stride and window.dilation must be at least 1");
      const std::int64_t reach = (op.shape[axis + 1] - std::int64_t{1}) * window.stride[axis] +
                                 (window.size[axis] - std::int64_t{1}) * window.dilation[axis];
      bounded("pixels under the windows of one axis", {reach}, kMaxWindowReach);
    }
    fitting("input pixels", {op.shape[0], window.input[0], window.input[1]}, local_size());
    return outputs;
  }

  std::int64_t check_product(const ArrayProduct& op, std::int64_t input_channels) const {
    check_like_input("weight_type", op.weight_type, op.input.type);
    if (is_float(op.input.type)) {
      const bool has_double = op.input.type == kFloat64 || op.weight_type == kFloat64;
      check_type("output", op.output.type, has_double ? kDoubleSum : kFloatSum);
    } else {
      check_type("output", op.output.type, kIntegerSum);
      check_zero_point("input_zero_point", op.input_zero_point, op.input.type);
      check_zero_point("weight_zero_point", op.weight_zero_point, op.weight_type);
    }
    return check_windowed(op, input_channels);
  }

  void check_weights(const ArrayProduct& op, std::int64_t count) const {
    fitting("bytes of weights", {op.weight_bytes(count)}, local_size());
  }

  Place core_;
  std::size_t stream_size_;
  const Topology& topology_;
};

}  // namespace

void check_instruction(const Instruction& instruction, Place core, std::size_t stream_size,
                       const Topology& topology) {
  const Rules rules(core, stream_size, topology);
  std::visit(
      [&]<class Op>(const Op& op) {
        Op::fields(op, [](const char* field, const auto& value, const char*) {
          check_codes(field, value);
        });
        const UnitKind unit = unit_of(instruction.operation);
        if (!has_unit(core.kind, unit)) refuse("this core has no {} unit", name_of(unit));
        rules.check(op);
      },
      instruction.operation);
  rules.check(instruction.wait);
  rules.check(instruction.signal);
}

std::optional<Bytes> result_size(const Operation& operation) {
  return std::visit(
      []<class Op>(const Op& op) -> std::optional<Bytes> {
        if constexpr (requires { op.shape; }) {
          Bytes size{std::int64_t{op.shape[0]} * op.shape[1] * op.shape[2]};
          if constexpr (!std::is_same_v<Op, Reduce>) size = size * op.shape[3];
          if constexpr (requires { op.output; }) size = size * size_of(op.output.type);
          return size;
        } else if constexpr (std::is_same_v<Op, Gather>) {
          return Bytes{op.count} * op.row_bytes;
        } else {
          return std::nullopt;
        }
      },
      operation);
}

}  // namespace mlasim
