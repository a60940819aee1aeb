#pragma once

// What the rows of the AFE operators, and their recipes, are made of.

#include <array>
#include <utility>

#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/operators/afe/numerics.hpp"
#include "kernels/graph/operators/rules.hpp"

namespace mlasim::afe::rows {

using namespace compose;
using enum ElementType;
using operators::AttributeDefinitions;
using operators::choice_attribute;
using operators::integer_attribute;
using operators::joined;
using operators::optional_attribute;
using operators::required_attribute;

// Each family has a file of its name, and adds its rows to a table.
class Table;
void add_activations(Table& table);
void add_arithmetic(Table& table);
void add_images(Table& table);
void add_layouts(Table& table);
void add_movements(Table& table);
void add_products(Table& table);
void add_reductions(Table& table);
void add_transforms(Table& table);

constexpr std::string_view kAnyType = "any";
constexpr std::string_view kFloats = "floats";
constexpr std::string_view kQuantized = "int8, uint8, int16";
constexpr std::string_view kNumbers = "floats, int8, uint8, int16";

class Table {
 public:
  using Names = std::initializer_list<std::string_view>;

  /// `expand` gives an Expr or Exprs. The row lasts until the next is added.
  template <auto expand>
  Operator& add(std::string_view name, std::string_view summary, Names inputs,
                std::initializer_list<AttributeDefinition> attributes = {}) {
    return add(name, summary, inputs, attributes,
               [](const Expansion& e) -> Exprs { return {expand(e)}; });
  }
  /// Adds attributes to the last row.
  Table& with(const AttributeDefinitions& attributes);

  /// For the rows that are added from here on.
  std::string_view types = kNumbers;
  Home home = Home::kMla;
  std::vector<Operator> rows;

 private:
  Operator& add(std::string_view name, std::string_view summary, Names inputs,
                std::initializer_list<AttributeDefinition> attributes,
                Exprs (*expansion)(const Expansion&));
};

AttributeDefinition optional_integer(std::string_view name, std::string_view help,
                                     IntegerRange range = {});
AttributeDefinition type_attribute(std::string_view name, std::string_view help);
template <NamedEnum E>
AttributeDefinition optional_choice(std::string_view name, std::string_view help) {
  AttributeDefinition definition = choice_attribute(name, E{}, help);
  definition.presence = Presence::kOptional;
  return definition;
}

enum class AddOrSub : std::uint8_t { kAdd, kSub };
constexpr auto names(AddOrSub /*tag*/) { return std::array{"add", "sub"}; }

/// The API's RunMode, on which no result depends.
AttributeDefinition mode_attribute(std::string_view name = "mode");
/// `requant_mode` and `rounding`; and with those, the integers and the result's type.
AttributeDefinitions style_attributes();
AttributeDefinitions requant_attributes(std::string_view type_name = "out_dtype");
AttributeDefinitions activation_attributes();

/// An operand, which must be a float or of a quantized type.
Expr number(const Expansion& e, std::size_t position = 0);
Step operand_step(const Expansion& e, std::size_t position = 0);
/// Refuses one that `type` cannot hold.
void require_zero_point(std::int32_t zero_point, ElementType type);
/// The attribute `name`, or else the result's declared type, or else `usual`.
ElementType result_type(const Expansion& e, std::string_view name, ElementType usual);
/// The result's declared step. If it has none, it is given `usual`.
Step result_step(const Expansion& e, Step usual);
/// `result`, which holds stored values of the first operand, so is quantized as that is.
Expr like_operand(const Expansion& e, const Expr& result, std::size_t index = 0);
/// The step with which `type` just spans these reals, and 0.
Step covering(double least, double greatest, ElementType type);

/// As NumPy and C convert: a float is truncated to an integer.
Expr converted(const Expr& x, ElementType type);
/// A constant list, of one entry or one for each channel.
Expr list(const Expr& beside, ElementType type, const Reals& values);
Expr centered(const Expr& x, std::int64_t zero_point, ElementType type);

/// The operand's real values, in float32 or for float64 in that.
Expr real_operand(const Expansion& e, std::size_t position = 0);
Expr to_reals(const Expr& x, Step step);
/// Those, as the first operand's type. `usual` is the step of an undeclared result.
Expr from_reals(const Expansion& e, const Expr& reals, Step usual);

/// Float sums, with the node's activation, as the result's type.
Expr finished(const Expansion& e, const Expr& sums);
/// Integer sums of these scales, likewise. An undeclared result has the `usual` step, if it has the
/// first operand's type. Otherwise int32 has the sums' step, and the rest span the same reals.
Expr requantized(const Expansion& e, const Expr& sums, const Reals& scales, Step usual);

}  // namespace mlasim::afe::rows
