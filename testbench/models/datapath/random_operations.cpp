#include "testbench/models/datapath/random_operations.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "isa/program/instruction_rules.hpp"
#include "kernels/core/elements.hpp"
#include "kernels/core/error.hpp"
#include "testbench/models/datapath/fixtures.hpp"

namespace mlasim::test {

namespace {

using enum ElementType;

/// As to its op and its types.
bool is_legal(Alu op) {
  static const Topology topology(machine_with(64));
  op.shape = {1, 1, 1, 1};
  try {
    check_instruction({op}, tile_at(0, 0), 1, topology);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::int64_t RandomOperations::between(std::int64_t least, std::int64_t most) {
  return least + static_cast<std::int64_t>(random_() % (most - least + 1));
}

std::int32_t RandomOperations::integer() {
  const auto [least, most] = IntegerRange{};
  if (one_in(8)) return one_in(2) ? least + between(0, 1) : most;
  return one_in(3) ? between(-3, 66) : between(least, most) >> between(0, 1) * between(0, 31);
}

std::int64_t RandomOperations::wide_integer() {
  using Limits = std::numeric_limits<std::int64_t>;
  if (one_in(8)) return one_in(2) ? Limits::min() : Limits::max();
  return one_in(2) ? integer() : static_cast<std::int64_t>(random_()) >> between(0, 63);
}

double RandomOperations::real(bool may_be_awkward) {
  using Limits = std::numeric_limits<double>;
  const double sign = one_in(2) ? 1 : -1;
  if (may_be_awkward && one_in(8)) {
    const double far = std::ldexp(between(1, 4097), between(-160, 130));
    return sign * pick<double>({0, 0, 1, far, far, Limits::infinity(), Limits::quiet_NaN()});
  }
  // Few bits make ties and equal values, and many make the order of a sum matter.
  return sign *
         (one_in(3) ? between(0, 12) / 4.0 : std::ldexp(between(1, 1L << 53), between(-56, -50)));
}

void RandomOperations::give_values(Contents& memory) {
  for (const auto& [operand, shape] : operands_) {
    const bool may_be_awkward = one_in(2);
    for (std::int64_t n = 0; n < outer_count(shape) * shape[3]; ++n) {
      std::int64_t offset = operand.address.offset;
      for (std::int64_t axis = 3, rest = n; axis >= 0; rest /= shape[axis--]) {
        offset += rest % shape[axis] * operand.strides[axis];
      }
      if (is_float(operand.type)) {
        write_elements(std::array{real(may_be_awkward)}, operand.type, &memory.at(offset), 0);
      } else {
        write_elements(std::array{wide_integer()}, operand.type, &memory.at(offset), 0);
      }
    }
  }
}

Contents RandomOperations::contents(std::int64_t size) {
  std::vector<std::int32_t> values(size / 4 + 1);
  for (auto& value : values) value = integer();
  const auto* const bytes = reinterpret_cast<const std::byte*>(values.data());
  return {bytes, bytes + size};
}

Contents RandomOperations::factors(const Scaling& scaling, bool floating) {
  Contents bytes(scaling.shape[3] * Scaling::kFactorBytes);
  for (std::size_t at = 0; at < bytes.size(); at += Scaling::kFactorBytes) {
    const double real = std::ldexp(between(1, 99), between(-20, 2));
    const std::array fixed{integer(), static_cast<std::int32_t>(between(-2, 66))};
    std::memcpy(&bytes[at], floating ? static_cast<const void*>(&real) : &fixed, sizeof real);
  }
  return bytes;
}

ElementType RandomOperations::byte_type() { return one_in(2) ? kInt8 : kUint8; }

ElementType RandomOperations::integer_type() {
  if (every_type_) {
    return pick<ElementType>(
        {kBool, kInt4, kUint4, kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt48, kInt64});
  }
  return one_in(2) ? kInt32 : pick<ElementType>({kInt8, kUint8, kInt16});
}

ElementType RandomOperations::float_type() {
  if (!one_in(3)) return pick<ElementType>({kFloat16, kBfloat16, kFloat32, kFloat32, kFloat64});
  return static_cast<ElementType>(
      between(static_cast<int>(kFloat8E4M3), static_cast<int>(kMxInt8)));
}

Extents RandomOperations::extents(std::int64_t most_channels) {
  const auto up_to = [&](std::int64_t most) { return std::uint32_t(between(1, most)); };
  if (one_in(4)) return {1, 1, up_to(2), up_to(most_channels)};
  const std::uint32_t channels = one_in(6) ? 1 : up_to(std::min(most_channels, 8 * size_));
  return {up_to(2), up_to(size_ - 1), up_to(size_), channels};
}

Window RandomOperations::window() {
  const auto pair = [&](int least, int most) {
    return Window::Pair{std::uint16_t(between(least, most)), std::uint16_t(between(least, most))};
  };
  if (one_in(4)) return {.input = pair(3, 6)};
  return {pair(one_in(8) ? 0 : 2, 8), pair(1, 3), pair(1, 2), pair(1, 2), pair(0, 2)};
}

/// Tries again until the operands fit in the memory.
template <class Make>
Operation RandomOperations::fitted(Make make) {
  while (true) {
    free_ = between(0, memory_bytes_);
    operands_.clear();
    const Operation operation = make();
    if (free_ <= memory_bytes_) return operation;
  }
}

LocalAddress RandomOperations::allocate(std::int64_t size) {
  const std::int64_t offset = round_up(free_, one_in(3) ? 1 : 4);
  free_ = offset + size;
  return {.offset = static_cast<std::uint32_t>(offset)};
}

/// Dense, or with its axes reordered, spread out, reversed or repeating.
Operand RandomOperations::operand(ElementType type, const Extents& shape, Use use) {
  const bool dense = one_in(2);
  std::array axes{3, 2, 1, 0};
  if (!dense) std::swap(axes[between(use == Use::kImage ? 1 : 0, 3)], axes[between(1, 3)]);
  Operand result{type};
  std::int64_t span = size_of(type);
  std::int64_t first = 0;
  for (const int axis : axes) {
    const bool plain = dense || (axis == 3 && (use == Use::kImage || one_in(2)));
    const std::int64_t stride = plain ? span : one_in(8) ? 0 : span + between(0, 5);
    const std::int64_t reach = stride * std::max<std::int64_t>(shape[axis] - 1L, 0);
    const bool reversed = !plain && one_in(4);
    result.strides[axis] = static_cast<std::int32_t>(reversed ? -stride : stride);
    first += reversed ? reach : 0;
    span += reach;
  }
  result.address.offset = allocate(span).offset + first;
  operands_.emplace_back(result, shape);
  return result;
}

LocalAddress RandomOperations::list(ElementType type, std::int64_t count) {
  const Operand values{type, allocate(count * size_of(type)), {0, 0, 0, size_of(type)}};
  operands_.emplace_back(values, Extents{1, 1, 1, static_cast<std::uint32_t>(count)});
  return values.address;
}

Pattern RandomOperations::pattern(Place place, const Extents& shape) {
  const Operand bytes = operand(kUint8, shape, Use::kImage);
  return {{place, {}, bytes.address.offset},
          {bytes.strides[0], bytes.strides[1], bytes.strides[2]}};
}

Operation RandomOperations::copy(Place from, Place to) {
  return fitted([&] {
    const Extents shape = extents(memory_bytes_ / 4);
    const Pattern source = pattern(from, shape);
    if (one_in(2)) free_ += between(0, memory_bytes_ / 2);
    Copy result{shape, source, pattern(to, shape)};
    if (one_in(2)) {
      std::swap(result.from, result.to);
      std::swap(result.from.address.place, result.to.address.place);
    }
    return result;
  });
}

Operation RandomOperations::fill(Place to) {
  return fitted([&] {
    const Extents shape = extents(memory_bytes_ / 4);
    return Fill{shape, pattern(to, shape), static_cast<std::uint32_t>(random_())};
  });
}

void RandomOperations::product_types(ArrayProduct& op) {
  op.input.type = byte_type();
  op.weight_type = byte_type();
  if (!every_type_) return;
  op.weight_order = any<WeightOrder>();
  // Bytes, and 16 bits by bytes, each have loops of their own.
  const bool has_own_loops = one_in(3);
  op.input.type = has_own_loops ? pick<ElementType>({kInt8, kUint4, kInt16, kUint16}) : any_type();
  op.weight_type =
      has_own_loops ? pick<ElementType>({kInt8, kUint8, kInt4, kUint4}) : type_like(op.input.type);
  if (!is_float(op.input.type)) {
    op.output.type = pick<ElementType>({kInt32, kInt32, kInt48, kInt64});
  } else {
    const bool is_double = op.input.type == kFloat64 || op.weight_type == kFloat64 || one_in(8);
    op.output.type = is_double ? kFloat64 : kFloat32;
  }
}

void RandomOperations::product(ArrayProduct& op, std::uint32_t input_channels) {
  const auto zero_point = [&](ElementType type) {
    const std::int32_t least = std::max(range_of(type).min, -32768);
    const std::int32_t most = std::min(range_of(type).max, 32767);
    return static_cast<std::int16_t>(pick<std::int64_t>({0, least, most, between(least, most)}));
  };
  op.window = window();
  const auto [rows, columns] = op.window.input;
  product_types(op);
  op.input = operand(op.input.type, {op.shape[0], rows, columns, input_channels}, Use::kImage);
  op.output = operand(op.output.type, op.shape, Use::kImage);
  op.start = any<Start>();
  // The order in which overlapping sums are taken is left open.
  const bool overlaps = std::ranges::count(op.output.strides, 0) > 0;
  if (every_type_ && overlaps && op.start == Start::kOutput) op.start = Start::kBias;
  op.bias = list(op.output.type, op.shape[3]);
  op.input_zero_point = zero_point(op.input.type);
  op.weight_zero_point = zero_point(op.weight_type);
}

LocalAddress RandomOperations::weights(const ArrayProduct& op, std::int64_t count) {
  const std::int64_t bytes = op.weight_bytes(count);
  return bytes < count ? list(kUint8, bytes) : list(op.weight_type, count);
}

Conv RandomOperations::conv() {
  Conv op;
  op.shape = extents(24 * size_);
  op.input_channels = between(1, one_in(3) ? 8 * size_ : 5);
  product(op, op.input_channels);
  op.weights = weights(op, op.stored_weights());
  return op;
}

Depthwise RandomOperations::depthwise() {
  Depthwise op;
  op.shape = extents(30 * size_);
  op.multiplier = one_in(3) ? between(2, 3) : 1;
  op.shape[3] *= op.multiplier;
  product(op, op.shape[3] / op.multiplier);
  op.weights = weights(op, op.shape[3] * op.window.taps());
  return op;
}

void RandomOperations::scaling(Scaling& op, ElementType input, ElementType output) {
  op.shape = extents(250 * size_);
  op.input = operand(input, op.shape);
  op.output = operand(output, op.shape);
  op.rounding = any<Rounding>();
  op.input_zero_point = one_in(8) ? integer() : between(-128, 255);
  op.output_zero_point = one_in(8) ? integer() : between(-128, 255);
  if (one_in(3)) std::tie(op.min, op.max) = std::minmax({integer(), integer()});
  op.per_channel = one_in(2);
  op.factors = allocate(op.shape[3] * Scaling::kFactorBytes);
}

Rescale RandomOperations::rescale() {
  Rescale op;
  const ElementType input = integer_type();
  scaling(op, input, integer_type());
  op.left_shift = one_in(2) ? 0 : between(0, 31);
  op.multiplier = one_in(3) ? 1 << 30 : integer();
  op.shift = one_in(2) ? between(28, 36) : between(0, 62);
  return op;
}

Convert RandomOperations::convert() {
  Convert op;
  const ElementType input = one_in(3) ? kFloat32 : any_type();
  scaling(op, input, one_in(3) ? kFloat32 : any_type());
  op.precision = one_in(2) ? kFloat32 : kFloat64;
  op.divide = one_in(2);
  op.factor = std::ldexp(pick<double>({1, 3, 0.1}), between(-4, 4));
  return op;
}

Alu RandomOperations::alu() {
  Alu op{.shape = extents(250 * size_)};
  const ElementType type = any_type();
  do {
    op.op = any<AluOp>();
    op.a.type = type_like(type);
    op.b.type = one_in(2) ? op.a.type : one_in(8) ? any_type() : type_like(type);
    op.output.type = one_in(2) ? op.a.type : any_type();
    op.immediate = any<Immediate>();
  } while (!is_legal(op));
  const bool in_place = op.output.type == op.a.type && one_in(2);
  op.a = operand(op.a.type, op.shape);
  op.b = operand(op.b.type, op.shape);
  op.output = operand(op.output.type, op.shape);
  op.value = integer();
  op.real = real(true);
  op.wrap = one_in(3);
  op.function = any<RealFunction>();
  if (in_place && std::ranges::count(op.output.strides, 0) == 0) op.a = op.output;
  return op;
}

Table RandomOperations::table() {
  const Extents shape = extents(250 * size_);
  const auto type = any<ElementType>();
  const auto count = static_cast<std::uint32_t>(every_type_ ? between(1, 500) : Table::kEntries);
  return {shape, operand(every_type_ ? integer_type() : byte_type(), shape), operand(type, shape),
          allocate(std::int64_t{count} * size_of(type)), count};
}

Reduce RandomOperations::reduce() {
  Extents shape = extents(250 * size_);
  const ElementType type = any_type();
  // Many results of few elements each are taken side by side.
  if (one_in(2)) std::swap(shape[2], shape[3]);
  return {any<Reduction>(), shape, operand(type, shape),
          operand(type_like(type), {shape[0], shape[1], shape[2], 1}), one_in(2)};
}

Pool RandomOperations::pool() {
  Pool op{.op = any<Reduction>(), .shape = extents(130 * size_), .window = window()};
  const auto [rows, columns] = op.window.input;
  op.input = operand(any_type(), {op.shape[0], rows, columns, op.shape[3]}, Use::kImage);
  op.output = operand(type_like(op.input.type), op.shape, Use::kImage);
  op.pad_value = integer();
  op.accumulate = one_in(2);
  op.skip_padding = one_in(3);
  return op;
}

Operation RandomOperations::computation(std::string_view name) {
  return fitted([&]() -> Operation {
    if (name == Conv::kName) return conv();
    if (name == Depthwise::kName) return depthwise();
    if (name == Rescale::kName) return rescale();
    if (name == Convert::kName) return convert();
    if (name == Alu::kName) return alu();
    if (name == Table::kName) return table();
    if (name == Reduce::kName) return reduce();
    if (name == Pool::kName) return pool();
    throw std::logic_error("not a computation");
  });
}

}  // namespace mlasim::test
