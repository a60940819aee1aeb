// Properties of the solver and of what it writes, on seeded random networks.

#include <catch2/catch.hpp>
#include <random>

#include "isa/machine/machine.hpp"
#include "kernels/core/error.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/quantize/quantizer.hpp"

namespace mlasim::quantize {
namespace {

using compose::Expr;
using enum ElementType;

Tensor noise(const Shape& shape, std::mt19937& random) {
  std::vector<double> values(element_count(shape));
  for (double& value : values) value = static_cast<double>(random() % 2001) / 1000 - 1;
  return Tensor::of_reals(kFloat32, shape, values);
}

Graph random_network(std::uint32_t seed) {
  std::mt19937 random(seed);
  Graph graph;
  compose::Exprs all = {{graph, graph.add_input({"x", kFloat32, {4, 4}})}};
  const auto next = [&](std::size_t kind, const Expr& a, const Expr& b) {
    switch (kind) {
      case 0:
        return matmul(a, compose::constant(graph, noise({4, 4}, random)), {kFloat32});
      case 1:
        return maximum(a + b, 0);
      case 2:
        return sigmoid(a);
      case 3:
        return tanh(a);
      case 4:
        return transpose(a, {1, 0});
      default:
        return slice_axis(compose::concat({a, b}, 0), 0, 2, 4);
    }
  };
  for (std::size_t i = 0; i < 14; ++i) {
    const Expr other = all[random() % all.size()];
    all.push_back(next(i == 0 ? 0 : random() % 7, all.back(), other));
    if (i % 3 == 1) graph.add_output(all.back().id());
  }
  return graph;
}

Samples samples() {
  return {4, [](std::size_t index) {
            std::mt19937 random(index);
            return std::vector{noise({4, 4}, random)};
          }};
}

Plan random_plan(const Quantizer& quantizer, std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto candidates = quantizer.target().candidate_types();
  Plan plan = quantizer.uniform("int8");
  for (Request& request : plan) {
    if (random() % 3 == 0) {
      request = {quantizer.only(candidates[random() % candidates.size()].name), true};
    }
  }
  return plan;
}

void check_constraints(const ConstraintGraph& graph, std::span<const Decision> decisions) {
  for (const auto& [a, b, of_scale] : graph.couplings()) {
    CHECK(decisions[a].candidate == decisions[b].candidate);
    CHECK((!of_scale || decisions[a].encoding == decisions[b].encoding));
  }
  for (AnchorId id = 0; id < decisions.size(); ++id) {
    const Anchor& anchor = graph.anchors()[id];
    const Decision& decision = decisions[id];
    if (!decision.candidate) continue;
    CHECK_FALSE(anchor.forbidden[*decision.candidate]);
    if (anchor.fixed) CHECK(decision.encoding == *anchor.fixed);
    if (is_float(decision.encoding.type) || anchor.fixed) continue;
    const Interval span = decision.encoding.span();
    CHECK(span.least <= anchor.range.seen.least);
    CHECK(span.greatest + decision.encoding.scale >= anchor.range.seen.greatest);
  }
}

/// Returns how many biases it saw.
int check_biases(const Graph& graph) {
  int count = 0;
  for (const Node& node : graph.nodes()) {
    if (node.op->name != "tflite.fully_connected") continue;
    const auto scales = [&](std::size_t i) {
      return graph.tensor(node.inputs[i]).quantization.scales;
    };
    std::vector<float> products = scales(1);
    for (float& scale : products) scale *= scales(0).front();
    CHECK(scales(2) == products);
    ++count;
  }
  return count;
}

TEST_CASE("a solution holds every constraint, in any order of visits") {
  const MlaConfiguration mla(Machine{});
  const TfliteConfiguration tflite;
  int conflicts = 0;
  int biases = 0;
  for (std::uint32_t seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    const Graph model = random_network(seed);
    const TargetConfiguration& target =
        seed % 2 == 0 ? static_cast<const TargetConfiguration&>(mla) : tflite;
    const Quantizer quantizer(model, target, samples(), {.calibration = {Calibration::kMinMax}});
    const Plan plan = random_plan(quantizer, seed);
    const ConstraintGraph graph = quantizer.constraints(plan);
    const std::vector<Decision> decisions = solve(graph, target.candidate_types());
    for (std::uint32_t order = 1; order < 8; ++order) {
      CHECK(solve(graph, target.candidate_types(), order) == decisions);
    }
    check_constraints(graph, decisions);
    for (const Decision& decision : decisions) conflicts += decision.conflict.empty() ? 0 : 1;
    const Quantized quantized = quantizer.quantize(plan);
    biases += check_biases(quantized.graph);
    CHECK(quantizer.measure(quantized, 2).snr_db() > 10);
  }
  CHECK(conflicts > 100);
  CHECK(biases > 100);
}

/// Has products only, and asks for a range that their clamp then narrows.
class OwnTarget : public TargetConfiguration {
 public:
  OwnTarget() {
    add_candidate_type({"narrow", kInt8, Scheme::kSymmetric});
    add_candidate_type({"wide", kInt16, Scheme::kSymmetric});
    add_handler_by_name("core.matmul", [this](std::size_t layer, ConstraintGraph& graph) {
      handle_arithmetic(layer, graph);
      Anchor& result = graph.anchor(graph.result(layer));
      result.range = {{-100, 100}, {-100, 100}};
      result.salience = Salience::kRequired;
    });
  }
  bool is_handled_type(ElementType type) const override { return type == kFloat32; }
  void finalize_anchors(ConstraintGraph& graph) const override {
    graph.anchor(0).forbid(disabled_except_mask(std::array{std::size_t{0}}), "its port is narrow");
  }
};

TEST_CASE("a target of one's own") {
  std::mt19937 random(1);
  Graph model;
  const Expr x(model, model.add_input({"x", kFloat32, {4, 4}}));
  const Expr sum = matmul(x, compose::constant(model, noise({4, 4}, random)), {kFloat32});
  model.add_output(exp(clamp(sum, 0, 6)).id());
  OwnTarget target;
  const Quantizer quantizer(model, target, samples());

  const Quantized quantized = quantizer.quantize(quantizer.uniform("narrow"));
  REQUIRE(quantized.steps.size() == 4);
  CHECK(encoding_of(quantized.graph.tensor(quantized.steps[1].result)) ==
        Encoding{kInt8, 6.0F / 127});
  CHECK(quantized.steps[3].note == "stays float: no quantized form");
  CHECK_THROWS_WITH(
      quantizer.quantize(quantizer.uniform("wide")),
      Catch::Contains("an operand of core.matmul") && Catch::Contains("its port is narrow"));

  while (target.candidate_types().size() < 32) target.add_candidate_type({"more"});
  CHECK(target.all_candidates_mask().all());
  CHECK_THROWS_AS(target.add_candidate_type({"too many"}), InputError);
}

TEST_CASE("the MLA's candidates go by the machine's rates") {
  Machine machine;
  machine.array.int16_cycles = 4;
  machine.array.bfloat16_cycles = 2;
  CHECK(MlaConfiguration(machine).candidate_type(1).name == "bf16");
  machine.array.int16_cycles = 2;
  CHECK(MlaConfiguration(machine).candidate_type(1).name == "16x8");
}

}  // namespace
}  // namespace mlasim::quantize
