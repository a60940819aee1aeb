#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "isa/program/instruction.hpp"
#include "kernels/core/tensor.hpp"
#include "kernels/graph/parameters.hpp"

namespace mlasim::lowering {

/// An operand of a recipe.
struct Term {
  enum class Kind : std::uint8_t { kInput, kSums, kStep };

  Kind kind = Kind::kInput;
  int index = 0;  ///< Of the kernel's input, or of the step whose result it is.
  ElementType type = ElementType::kInt32;

  /// Whichever type they are read as.
  bool same_bits_as(const Term& other) const { return kind == other.kind && index == other.index; }
};

/// What a kernel's head gives to its recipe.
constexpr Term kSums{Term::Kind::kSums};

constexpr bool holds(ElementType type, IntegerRange range) {
  return range.min >= range_of(type).min && range.max <= range_of(type).max;
}

/// The signed integer type of the same size, in which any element's bits can be moved.
constexpr ElementType bits_type(ElementType type) {
  using enum ElementType;
  if (size_of(type) <= 2) return size_of(type) == 1 ? kInt8 : kInt16;
  return size_of(type) == 4 ? kInt32 : kInt64;
}

/// Vector instructions that are applied to each element in turn. The last gives the result.
class Recipe {
 public:
  struct Step {
    /// A rescale, convert, alu or table, with no shape or addresses yet.
    Operation operation;
    std::vector<Term> operands;
    ElementType type = ElementType::kInt32;
    /// A table's entries, or a factor for each of the kernel's channels.
    SharedBytes data;

    bool per_channel() const {
      return data.size() > 0 && !std::holds_alternative<Table>(operation);
    }
    /// Whether it only holds its operand above or below an immediate.
    bool is_bound() const;
    Operation bind(const Extents& shape, const Operand& first, const Operand& second,
                   const Operand& output, LocalAddress data_address) const;
  };

  Term alu(AluOp op, Term a, Term b, ElementType type = ElementType::kInt32);
  Term alu(AluOp op, Term a, std::int32_t b, ElementType type = ElementType::kInt32);
  Term alu(AluOp op, std::int32_t a, Term b);
  Term alu(const Alu& op, std::vector<Term> operands, ElementType type);
  /// The same bits.
  Term move(Term input);
  Term cast(Term input, ElementType type, ResultOverflow overflow);
  Term rescale(Term input, const Rescale& op, ElementType type = ElementType::kInt32);
  /// With one multiplier, or one for each channel.
  Term rescale(Term input, Rescale op, const std::vector<Multiplier>& multipliers,
               ElementType type);
  Term convert(Term input, const Convert& op, ElementType type);
  Term clamp(Term input, IntegerRange range, ElementType type);
  /// The low bits of `input`, as a signed number or as one of `type`.
  Term wrap(Term input, int bits);
  Term wrap(Term input, ElementType type);
  Term look_up(Term input, const Tensor& entries);
  Term requantize(Term input, std::int32_t zero_point, const Requantization& to, ElementType type);

  /// Appends the steps of `other`, whose input i is `inputs[i]` here.
  Term extend(const Recipe& other, const std::vector<Term>& inputs);
  /// Has each rescale do the clamping that follows it.
  void fold_clamps();

  const std::vector<Step>& steps() const { return steps_; }
  bool empty() const { return steps_.empty(); }
  bool has_data() const;
  std::int64_t table_bytes() const;

  /// A buffer, numbered from 0, for the result of each step but the last. Steps share them.
  std::vector<int> assign_temporaries() const;

 private:
  Term append(Step step);
  bool is_read(const Term& term, int from_step) const;

  std::vector<Step> steps_;
};

}  // namespace mlasim::lowering
