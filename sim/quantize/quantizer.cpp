#include "sim/quantize/quantizer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/real_math.hpp"
#include "kernels/golden/interpreter.hpp"

namespace mlasim::quantize {
namespace {

std::string allowed_names(const TargetConfiguration& target, const Mask& forbidden) {
  std::vector<std::string_view> allowed;
  for (std::size_t i = 0; i < target.candidate_types().size(); ++i) {
    if (!forbidden[i]) allowed.emplace_back(target.candidate_type(i).name);
  }
  return fmt::format("{}", fmt::join(allowed, " or "));
}

double decibels(double ratio) { return 10 * real_function(RealFunction::kLog10, ratio); }

}  // namespace

// With no signal, or noise that is not finite, it is as bad as it gets, and must not read as exact.
double Loss::snr_db() const {
  constexpr double kWorst = -999;
  return noise == 0 ? HUGE_VAL : real_maximum_number(decibels(signal / noise), kWorst);
}

double Accuracy::snr_db() const {
  double worst = HUGE_VAL;
  for (const Loss& loss : outputs) worst = std::min(worst, loss.snr_db());
  return worst;
}

void add_loss(const Tensor& reference, const Tensor& stored, const Encoding& encoding, Loss& loss) {
  const std::vector<double> exact = reference.reals();
  const std::vector<double> values = decoded(stored, encoding);
  const Interval span = encoding.scale == 0 ? Interval{-HUGE_VAL, HUGE_VAL} : encoding.span();
  loss.values += std::ssize(exact);
  for (std::size_t i = 0; i < exact.size(); ++i) {
    loss.clipped += exact[i] < span.least || exact[i] > span.greatest ? 1 : 0;
    if (!std::isfinite(exact[i])) continue;
    loss.signal += exact[i] * exact[i];
    loss.noise +=
        std::isnan(values[i]) ? HUGE_VAL : (values[i] - exact[i]) * (values[i] - exact[i]);
  }
}

Quantizer::Quantizer(const Graph& model, const TargetConfiguration& target, Samples samples,
                     Options options)
    : network_(network_of(model)),
      target_(target),
      samples_(std::move(samples)),
      options_(std::move(options)) {
  const auto is_quantized = [](const GraphTensor& tensor) {
    return !tensor.constant && !tensor.quantization.scales.empty();
  };
  require(std::ranges::none_of(model.tensors(), is_quantized), "it is already quantized");
  require(std::ranges::any_of(network_.layers,
                              [](const Layer& layer) { return layer.kind != Kind::kOpaque; }),
          "it has no float32 layer that can be quantized");
  require(samples_.count > 0, "there are no samples to calibrate on");
  options_.rewrite.rounding = target.rounding();
  statistics_ = calibrate(network_, samples_, options_.calibration, options_.progress);
}

Mask Quantizer::only(std::string_view precision) const {
  std::vector<const char*> choices;
  for (const Candidate& candidate : target_.candidate_types()) {
    choices.push_back(candidate.name.c_str());
  }
  const std::size_t ordinal = choose("the precision", precision, choices);
  return target_.disabled_except_mask({&ordinal, 1});
}

Plan Quantizer::uniform(std::string_view precision) const {
  return Plan(network_.layers.size(), {only(precision)});
}

ConstraintGraph Quantizer::constraints(const Plan& plan) const {
  ConstraintGraph graph(network_, statistics_);
  for (std::size_t i = 0; i < network_.layers.size(); ++i) target_.handle(i, graph);
  for (Anchor& anchor : graph.anchors()) {
    const Request& request = plan.at(anchor.layer);
    if (request.pinned) anchor.passive = false;
    if (anchor.passive || request.forbidden.none()) continue;
    anchor.forbid(request.forbidden, allowed_names(target_, request.forbidden) + " is asked for");
  }
  target_.finalize_anchors(graph);
  return graph;
}

Quantized Quantizer::quantize(const Plan& plan) const {
  const ConstraintGraph graph = constraints(plan);
  return rewrite(graph, solve(graph, target_.candidate_types()), statistics_, options_.rewrite);
}

Accuracy Quantizer::measure(const Quantized& quantized, std::size_t count) const {
  const Graph& graph = quantized.graph;
  Accuracy accuracy{std::vector<Loss>(quantized.steps.size()),
                    std::vector<Loss>(graph.outputs().size())};
  std::array interpreters = {golden::Interpreter(network_.graph), golden::Interpreter(graph)};
  for (std::size_t i = 0; i < count; ++i) {
    const std::vector<Tensor> inputs = samples_.read(i);
    const std::vector<Tensor> exact = interpreters[0].next_frame(inputs);
    const std::vector<Tensor> values = interpreters[1].next_frame(inputs);
    parallel_for(quantized.steps.size(), [&](std::size_t k) {
      const Step& step = quantized.steps[k];
      add_loss(exact[step.reference], values[step.result], encoding_of(graph.tensor(step.result)),
               accuracy.steps[k]);
    });
    for (std::size_t k = 0; k < accuracy.outputs.size(); ++k) {
      add_loss(exact[network_.graph.outputs()[k]], values[graph.outputs()[k]], {},
               accuracy.outputs[k]);
    }
    if (options_.progress) {
      options_.progress("measuring", static_cast<double>(i + 1) / static_cast<double>(count));
    }
  }
  return accuracy;
}

}  // namespace mlasim::quantize
