#pragma once

// The graph that types and scales are solved on. Each operand and result of a layer has an anchor,
// which holds facts. Coupled anchors form clusters, which end up with one type, or one scale too.

#include <bitset>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/quantize/calibration.hpp"

namespace mlasim::quantize {

constexpr std::size_t kMaxCandidates = 32;
/// A bit for each candidate type, by its ordinal.
using Mask = std::bitset<kMaxCandidates>;

/// How a range becomes a scale and a zero point.
enum class Scheme : std::uint8_t { kAsymmetric, kSymmetric, kFloat };

struct Candidate {
  std::string name;
  ElementType type = ElementType::kInt8;  ///< int8, int16 or bfloat16.
  Scheme scheme = Scheme::kAsymmetric;
};

/// How a tensor's real values are stored. A float has no scale.
struct Encoding {
  ElementType type = ElementType::kFloat32;
  float scale = 0;
  std::int32_t zero_point = 0;

  Quantization quantization() const;
  /// Of an integer type, the values that round to one of its steps.
  Interval span() const;
  bool operator==(const Encoding&) const = default;
};

/// Within a cluster, ranges of the highest salience are united, and the others are dropped.
enum class Salience : std::uint8_t {
  kCopied,    ///< What was seen of values that another anchor's range already speaks for.
  kObserved,  ///< From calibration.
  kRequired,  ///< A target's or a user's word.
};

using AnchorId = std::size_t;

struct Anchor {
  std::size_t layer = 0;
  TensorId tensor = 0;
  bool is_result = false;

  Range range;
  Salience salience = Salience::kObserved;
  Interval limit{-HUGE_VAL, HUGE_VAL};  ///< A clamp, which only ever narrows the range.
  Mask forbidden;
  std::string why_forbidden;
  std::optional<Encoding> fixed;  ///< Holds if the anchor takes its type.
  /// Whether it needs no type of its own. A cluster of only such anchors stays float32.
  bool passive = false;

  /// `reason` is for messages, as in "--layer asks for 16x8".
  void forbid(const Mask& mask, std::string_view reason);
};

class ConstraintGraph {
 public:
  struct Coupling {
    AnchorId a = 0;
    AnchorId b = 0;
    bool of_scale = false;
  };

  ConstraintGraph(const Network& network, const Statistics& statistics)
      : network_(network), statistics_(statistics) {}

  /// These make the anchor, with what calibration saw, when it is first asked for.
  AnchorId operand(std::size_t layer, std::size_t position);
  AnchorId result(std::size_t layer, std::size_t position = 0);
  /// Nothing for an operand or result that stays as it is.
  std::optional<AnchorId> find(std::size_t layer, std::size_t position, bool is_result) const;

  void same_type(AnchorId a, AnchorId b) { couplings_.push_back({a, b, false}); }
  void same_scale(AnchorId a, AnchorId b) { couplings_.push_back({a, b, true}); }

  const Network& network() const { return network_; }
  Anchor& anchor(AnchorId id) { return anchors_.at(id); }
  std::span<Anchor> anchors() { return anchors_; }
  std::span<const Anchor> anchors() const { return anchors_; }
  const std::vector<Coupling>& couplings() const { return couplings_; }
  /// As in `the result of onnx.Conv "stem"`.
  std::string describe(AnchorId id) const;

 private:
  AnchorId make(std::size_t layer, std::size_t position, bool is_result);

  const Network& network_;
  const Statistics& statistics_;
  std::vector<Anchor> anchors_;
  std::map<std::tuple<std::size_t, std::size_t, bool>, AnchorId> places_;
  std::vector<Coupling> couplings_;
};

struct Decision {
  Encoding encoding;
  std::optional<std::size_t> candidate;  ///< None for float32.
  AnchorId type_cluster = 0;             ///< Its least member, as is the next.
  AnchorId scale_cluster = 0;
  Range range;
  Salience salience = Salience::kCopied;
  /// For an operand, why it cannot be stored as its producer stores it; empty if it can.
  std::string conflict;

  bool operator==(const Decision&) const = default;
};

/// A decision for each anchor. An operand joins its producer's clusters unless they conflict, and
/// is then converted. Refuses, naming the operators, couplings that cannot all hold. `order` seeds
/// the order in which anchors are visited, which changes nothing.
std::vector<Decision> solve(const ConstraintGraph& graph, std::span<const Candidate> candidates,
                            std::uint32_t order = 0);

/// Why a tensor has its type and scale, in lines of text. Refuses a name that no layer has.
std::string explain(const ConstraintGraph& graph, std::span<const Candidate> candidates,
                    std::span<const Decision> decisions, std::string_view tensor);

}  // namespace mlasim::quantize
