#pragma once

#include <random>
#include <vector>

#include "testbench/models/datapath/reference.hpp"

namespace mlasim::test {

/// Makes legal instructions with awkward shapes, strides and alignments.
class RandomOperations {
 public:
  /// Operands lie under `memory_bytes`. `size` bounds most extents.
  RandomOperations(unsigned seed, std::int64_t memory_bytes, std::int64_t size)
      : random_(seed), memory_bytes_(memory_bytes), size_(size) {}

  /// Both ends are included.
  std::int64_t between(std::int64_t least, std::int64_t most);
  bool one_in(int times) { return between(1, times) == 1; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }
  /// Noise, mixed with the small and the extreme int32 values that noise seldom holds.
  Contents contents(std::int64_t size);

  /// An array or vector instruction, by its mnemonic.
  Operation computation(std::string_view name);
  Operation copy(Place from, Place to);
  Operation fill(Place to);

  /// From now on, operations have any types, and not only those of int8 networks.
  void use_every_type() { every_type_ = true; }
  /// Gives the last operation's operands values of their types. Noise would make most floats huge
  /// or tiny, and most sums NaN.
  void give_values(Contents& memory);

  /// Plausible factors for the channels of `operation`, to be written at its `factors`.
  Contents factors(const Scaling& scaling, bool floating);

 private:
  template <class E>
  E any() {
    return static_cast<E>(between(0, names(E{}).size() - 1));
  }
  std::int32_t integer();
  std::int64_t wide_integer();
  double real(bool may_be_awkward);
  ElementType byte_type();
  ElementType integer_type();
  ElementType float_type();
  ElementType type_like(ElementType other) {
    return is_float(other) ? float_type() : integer_type();
  }
  /// An integer type, unless every type is in use.
  ElementType any_type() { return every_type_ && one_in(2) ? float_type() : integer_type(); }
  Extents extents(std::int64_t most_channels);
  Window window();

  template <class Make>
  Operation fitted(Make make);
  LocalAddress allocate(std::int64_t size);
  enum class Use : std::uint8_t { kAny, kImage };
  Operand operand(ElementType type, const Extents& shape, Use use = Use::kAny);
  LocalAddress list(ElementType type, std::int64_t count);
  Pattern pattern(Place place, const Extents& shape);

  void product(ArrayProduct& op, std::uint32_t input_channels);
  void product_types(ArrayProduct& op);
  void scaling(Scaling& op, ElementType input, ElementType output);
  LocalAddress weights(const ArrayProduct& op, std::int64_t count);
  Conv conv();
  Depthwise depthwise();
  Rescale rescale();
  Convert convert();
  Alu alu();
  Table table();
  Reduce reduce();
  Pool pool();

  std::mt19937_64 random_;
  std::int64_t memory_bytes_;
  std::int64_t size_;
  std::int64_t free_ = 0;
  bool every_type_ = false;
  std::vector<std::pair<Operand, Extents>> operands_;
};

}  // namespace mlasim::test
