#pragma once

// The rules of what a network is quantized for. Derive from TargetConfiguration for another.

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernels/core/rounding.hpp"
#include "sim/quantize/constraints.hpp"

namespace mlasim {
struct Machine;
}  // namespace mlasim

namespace mlasim::quantize {

/// A rule is for a kind of layer, as in "product", or for the layers that start with one operator,
/// as in "onnx.Conv", which comes first. A layer without a handler stays float32.
class TargetConfiguration {
 public:
  /// Makes and constrains the anchors of the layer at this position.
  using Handler = std::function<void(std::size_t layer, ConstraintGraph& graph)>;

  static constexpr std::size_t kMaxSchemeIndex = kMaxCandidates - 1;

  TargetConfiguration() = default;
  TargetConfiguration(const TargetConfiguration&) = delete;
  TargetConfiguration& operator=(const TargetConfiguration&) = delete;
  virtual ~TargetConfiguration() = default;

  /// Returns its ordinal. A cluster takes the first candidate that none of its anchors forbids.
  std::size_t add_candidate_type(Candidate candidate);
  const Candidate& candidate_type(std::size_t ordinal) const { return candidates_.at(ordinal); }
  std::span<const Candidate> candidate_types() const { return candidates_; }
  Mask all_candidates_mask() const;
  /// Every candidate but these.
  Mask disabled_except_mask(std::span<const std::size_t> ordinals) const;

  void add_handler(Kind kind, Handler handler) {
    add_handler_by_name(name_of(kind), std::move(handler));
  }
  /// Its results take the range that calibration found, whatever their operands' is.
  void add_require_stats(Kind kind) { add_require_stats_by_name(name_of(kind)); }
  bool requires_stats(const Layer& layer) const;
  /// It changes no values, so its operands and results share a type and a scale.
  void add_value_identity(Kind kind) { add_value_identity_by_name(name_of(kind)); }

  /// Calls the layer's handler, if it has one and gives a handled type.
  void handle(std::size_t layer, ConstraintGraph& graph) const;
  /// Is called once every layer has been handled.
  virtual void finalize_anchors(ConstraintGraph& /*graph*/) const {}
  /// Whether tensors of this type are quantized. Only float32 can be.
  virtual bool is_handled_type(ElementType type) const = 0;
  /// Of sums and products, to their results' steps.
  virtual Rounding rounding() const { return Rounding::kSingle; }

 protected:
  void add_handler_by_name(std::string_view name, Handler handler);
  void add_require_stats_by_name(std::string_view name) { require_stats_.emplace(name); }
  virtual void add_value_identity_by_name(std::string_view name);

  /// Those of its operands that have a handled type, and last that of its result.
  std::vector<AnchorId> anchors_of(std::size_t layer, ConstraintGraph& graph) const;
  /// The usual handler: one type throughout, and the layer's clamp on its result.
  void handle_arithmetic(std::size_t layer, ConstraintGraph& graph) const;

 private:
  std::vector<Candidate> candidates_;
  std::map<std::string, Handler, std::less<>> handlers_;
  std::set<std::string, std::less<>> require_stats_;
};

/// int8, 16x8 and bf16, the fastest on the machine's arrays first. Every kind of layer has a form.
class MlaConfiguration : public TargetConfiguration {
 public:
  explicit MlaConfiguration(const Machine& machine);
  bool is_handled_type(ElementType type) const override { return type == ElementType::kFloat32; }
};

/// TFLite's int8 rules: pools keep their input's scale, and softmax, logistic and tanh have fixed
/// ones. Norms and other formulas have no int8 form.
class TfliteConfiguration : public TargetConfiguration {
 public:
  TfliteConfiguration();
  bool is_handled_type(ElementType type) const override { return type == ElementType::kFloat32; }
  Rounding rounding() const override { return Rounding::kDouble; }
};

/// Steps of 1/256 from 0 to 1.
constexpr Encoding kProbability{ElementType::kInt8, 1.0F / 256, -128};

Interval bounds_of(Activation activation);

}  // namespace mlasim::quantize
