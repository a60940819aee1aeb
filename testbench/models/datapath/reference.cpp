#include "testbench/models/datapath/reference.hpp"

#include <cmath>
#include <cstring>
#include <optional>

#include "isa/program/topology.hpp"
#include "kernels/core/elements.hpp"
#include "kernels/core/fixed_point.hpp"
#include "kernels/core/small_float.hpp"
#include "testbench/models/datapath/reference_arithmetic.hpp"

namespace mlasim::test {
namespace {

using enum ElementType;
using Int = std::int64_t;
using Index = std::array<Int, 4>;

template <class Visit>
void for_each_index(const Extents& shape, Visit visit) {
  const Int rows = shape[1];
  const Int columns = shape[2];
  const Int channels = shape[3];
  for (Int n = 0; n < shape[0] * rows * columns * channels; ++n) {
    visit(Index{n / channels / columns / rows, n / channels / columns % rows,
                n / channels % columns, n % channels});
  }
}

Int offset_of(const Operand& operand, const Index& at) {
  const auto& s = operand.strides;
  return operand.address.offset + at[0] * s[0] + at[1] * s[1] + at[2] * s[2] + at[3] * s[3];
}

Int offset_of(const Pattern& pattern, const Index& at) {
  const auto& s = pattern.strides;
  return Int(pattern.address.offset) + at[0] * s[0] + at[1] * s[1] + at[2] * s[2] + at[3];
}

/// Where a tap of the output at `at` is in the input, unless it is padding.
std::optional<Index> locate(const Window& window, Index at, Int tap, Int channel) {
  const Int row = at[1] * window.stride[0] + tap / window.size[1] * window.dilation[0];
  const Int column = at[2] * window.stride[1] + tap % window.size[1] * window.dilation[1];
  at = {at[0], row - window.pad[0], column - window.pad[1], channel};
  if (at[1] < 0 || at[1] >= window.input[0] || at[2] < 0 || at[2] >= window.input[1]) return {};
  return at;
}

Int weight_index(const Conv& op, Int output, Int tap, Int input) {
  const Int taps = op.window.taps();
  const Int inputs = op.input_channels;
  if (op.weight_order == WeightOrder::kByOutput) return (output * taps + tap) * inputs + input;
  if (op.weight_order == WeightOrder::kByInput) {
    return (tap * inputs + input) * op.shape[3] + output;
  }
  const Int block = (output / 16 * taps + tap) * ((inputs + 3) / 4) + input / 4;
  return block * 64 + output % 16 * 4 + input % 4;
}

/// An input element, and the index of its weight.
using Term = std::pair<Index, Int>;

class Step {
 public:
  Step(std::map<Place, Contents>& memories, Place core) : memories_(memories), core_(core) {}

  Contents written() const {
    Contents bytes;
    for (const std::byte* byte : written_) bytes.push_back(*byte);
    return bytes;
  }

  void operator()(const Copy& op) {
    const Contents& source = memories_.at(seen_from(core_, op.from.address.place));
    transfer(op, [&](const Index& at) { return source.at(offset_of(op.from, at)); });
  }

  void operator()(const Fill& op) {
    transfer(op, [&](const Index& at) { return std::byte(op.value >> (at[3] % 4 * 8)); });
  }

  void operator()(const Conv& op) {
    for_each_index(op.shape, [&](const Index& at) {
      std::vector<Term> terms;
      for (Int tap = 0; tap < op.window.taps(); ++tap) {
        for (Int c = 0; c < op.input_channels; ++c) {
          const auto input = locate(op.window, at, tap, c);
          if (input) terms.emplace_back(*input, weight_index(op, at[3], tap, c));
        }
      }
      sum(op, at, terms);
    });
  }

  void operator()(const Depthwise& op) {
    const Int taps = op.window.taps();
    const bool by_output = op.weight_order == WeightOrder::kByOutput;
    for_each_index(op.shape, [&](const Index& at) {
      std::vector<Term> terms;
      for (Int tap = 0; tap < taps; ++tap) {
        const auto input = locate(op.window, at, tap, at[3] / op.multiplier);
        if (!input) continue;
        terms.emplace_back(*input, by_output ? at[3] * taps + tap : tap * op.shape[3] + at[3]);
      }
      sum(op, at, terms);
    });
  }

  void operator()(const Rescale& op) {
    for_each_index(op.shape, [&](const Index& at) {
      Int multiplier = op.multiplier;
      Int shift = op.shift;
      if (op.per_channel) {
        multiplier = get(kInt32, op.factors.offset + 8 * at[3]);
        shift = std::clamp<Int>(get(kInt32, op.factors.offset + 8 * at[3] + 4), 0, 62);
      }
      const Huge x = low_bits((Huge{get(op.input, at)} - op.input_zero_point) << op.left_shift,
                              is_wide_integer(op.input.type));
      const Huge result = shifted(x * multiplier, shift, op.rounding) + op.output_zero_point;
      set(op.output, at, static_cast<Int>(std::clamp<Huge>(result, op.min, op.max)));
    });
  }

  void operator()(const Convert& op) {
    for_each_index(op.shape, [&](const Index& at) {
      const double factor =
          op.per_channel ? real(kFloat64, op.factors.offset + 8 * at[3]) : op.factor;
      const double x = real(op.input, at) - op.input_zero_point;
      const double y = round_to(op.precision, op.divide ? x / factor : x * factor);
      if (is_float(op.output.type)) return set_real(op.output, at, y);
      set(op.output, at, to_integer(y, op.rounding, op.output_zero_point, {op.min, op.max}));
    });
  }

  void operator()(const Alu& op) {
    const bool has_a = op.immediate != Immediate::kA;
    const bool has_b = op.immediate != Immediate::kB && !is_unary(op.op);
    const auto reads = [&](auto test) {
      return (has_a && test(op.a.type)) || (has_b && test(op.b.type));
    };
    const bool is_wide = reads(is_wide_integer) || is_wide_integer(op.output.type);
    for_each_index(op.shape, [&](const Index& at) {
      if (reads(is_float)) {
        const double a = has_a ? real(op.a, at) : op.real;
        const double b = has_b ? real(op.b, at) : op.real;
        const bool is_function = op.op == AluOp::kFunction;
        return set_real(op.output, at,
                        is_function ? real_function(op.function, a) : real_alu(op.op, a, b));
      }
      const Int result = integer_alu(op.op, has_a ? get(op.a, at) : op.value,
                                     has_b ? get(op.b, at) : op.value, is_wide);
      set(op.output, at,
          op.wrap && !is_float(op.output.type) ? wrap_to(op.output.type, result) : result);
    });
  }

  void operator()(const Table& op) {
    for_each_index(op.shape, [&](const Index& at) {
      const Int index =
          std::clamp<Int>(get(op.input, at) + (op.input.type == kInt8 ? 128 : 0), 0, op.count - 1);
      put(op.output, at, &local().at(op.entries.offset + index * size_of(op.output.type)));
    });
  }

  void operator()(const Reduce& op) {
    for_each_index({op.shape[0], op.shape[1], op.shape[2], 1}, [&](const Index& at) {
      std::vector<std::optional<Index>> inputs(op.shape[3]);
      for (Int i = 0; i < op.shape[3]; ++i) inputs[i] = Index{at[0], at[1], at[2], i};
      combine(op, at, inputs, 0);
    });
  }

  void operator()(const Pool& op) {
    for_each_index(op.shape, [&](const Index& at) {
      std::vector<std::optional<Index>> inputs;
      for (Int tap = 0; tap < op.window.taps(); ++tap) {
        const auto input = locate(op.window, at, tap, at[3]);
        if (input || !op.skip_padding) inputs.push_back(input);
      }
      combine(op, at, inputs, op.pad_value);
    });
  }

  void operator()(const auto& /*other*/) { throw std::logic_error("not the datapath's"); }

 private:
  Contents& local() {
    if (local_ == nullptr) local_ = &memories_.at(core_);
    return *local_;
  }

  void transfer(const auto& op, const auto& byte_at) {
    for_each_in(seen_from(core_, op.to.address.place), [&](Place place) {
      Contents& target = memories_.at(place);
      written_.clear();
      for_each_index(op.shape, [&](const Index& at) {
        std::byte& byte = target.at(offset_of(op.to, at));
        byte = byte_at(at);
        written_.push_back(&byte);
      });
    });
  }

  template <class T>
  static T read(ElementType type, const std::byte* element) {
    T value{};
    read_elements(type, element, 0, std::span(&value, 1));
    return value;
  }
  double real(ElementType type, Int offset) { return read<double>(type, &local().at(offset)); }
  double real(const Operand& from, const Index& at) { return real(from.type, offset_of(from, at)); }
  Int get(ElementType type, Int offset) { return read<Int>(type, &local().at(offset)); }
  Int get(const Operand& from, const Index& at) { return get(from.type, offset_of(from, at)); }

  void put(const Operand& to, const Index& at, const void* value) {
    std::byte* const first = &local().at(offset_of(to, at));
    std::memcpy(first, value, size_of(to.type));
    for (int i = 0; i < size_of(to.type); ++i) written_.push_back(first + i);
  }
  void set(const Operand& to, const Index& at, Int value) {
    if (is_float(to.type) || to.type == kBool) return set_real(to, at, static_cast<double>(value));
    const Int low_bytes_first = std::clamp(value, least_of(to.type), greatest_of(to.type));
    put(to, at, &low_bytes_first);
  }
  void set_real(const Operand& to, const Index& at, double value) {
    std::array<std::byte, sizeof value> bytes{};
    write_elements(std::span<const double>(&value, 1), to.type, bytes.data(), 0);
    put(to, at, bytes.data());
  }

  template <class T>
  T weight(const ArrayProduct& op, Int index) {
    const ElementType type = op.weight_type;
    if (op.weight_order != WeightOrder::kArray || bits_of(type) != 4) {
      return read<T>(type, &local().at(op.weights.offset + index * size_of(type)));
    }
    const Int nibble = get(kUint8, op.weights.offset + index / 2) >> (index % 2 * 4) & 15;
    const auto unpacked = static_cast<std::byte>(is_float(type) ? nibble : wrap_to(type, nibble));
    return read<T>(type, &unpacked);
  }

  void sum(const ArrayProduct& op, const Index& at, const std::vector<Term>& terms) {
    const ElementType type = op.output.type;
    const Int start = op.start == Start::kBias ? op.bias.offset + at[3] * size_of(type)
                                               : offset_of(op.output, at);
    if (is_float(type)) {
      double total = op.start == Start::kZero ? 0 : real(type, start);
      for (const auto& [input, index] : terms) {
        total = round_to(type,
                         total + round_to(type, real(op.input, input) * weight<double>(op, index)));
      }
      return set_real(op.output, at, total);
    }
    Huge total = op.start == Start::kZero ? 0 : get(type, start);
    for (const auto& [input, index] : terms) {
      total += Huge{low_bits(Huge{get(op.input, input)} - op.input_zero_point, true)} *
               low_bits(Huge{weight<Int>(op, index)} - op.weight_zero_point, true);
      total = low_bits(total, true);
    }
    set(op.output, at, wrap_to(type, low_bits(total, true)));
  }

  /// An input that is missing is `pad_value`.
  void combine(const auto& op, const Index& at, const std::vector<std::optional<Index>>& inputs,
               std::int32_t pad_value) {
    const auto [alu_op, real_start, start] = steps_of(op.op);
    if (is_float(op.input.type)) {
      const ElementType type = op.input.type == kFloat64 ? kFloat64 : kFloat32;
      double total = op.accumulate ? round_to(type, real(op.output, at)) : real_start;
      for (const auto& input : inputs) {
        const double value = input ? real(op.input, *input) : round_to(type, pad_value);
        total = round_to(type, real_alu(alu_op, total, value));
      }
      return set_real(op.output, at, total);
    }
    const bool is_wide = is_wide_integer(op.input.type) || is_wide_integer(op.output.type);
    Int total = op.accumulate ? get(op.output, at) : is_wide ? start : saturate(start);
    for (const auto& input : inputs) {
      total = integer_alu(alu_op, total, input ? get(op.input, *input) : pad_value, is_wide);
    }
    set(op.output, at, total);
  }

  std::map<Place, Contents>& memories_;
  Place core_;
  Contents* local_ = nullptr;
  std::vector<const std::byte*> written_;
};

}  // namespace

Contents Reference::apply(Place core, const Operation& operation) {
  Step step(memories, core);
  std::visit(step, operation);
  return step.written();
}

}  // namespace mlasim::test
