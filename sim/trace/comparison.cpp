#include "sim/trace/comparison.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "kernels/core/tensor.hpp"
#include "kernels/core/text.hpp"
#include "sim/report/text.hpp"
#include "sim/trace/matching/findings.hpp"

namespace mlasim::trace {
namespace {

constexpr std::size_t kLongestName = 60;
constexpr std::size_t kLongestLine = 200;

std::string shortened(const std::string& text, std::size_t longest) {
  return text.size() <= longest ? text : text.substr(0, longest - 3) + "...";
}

std::string whereabouts(const Divergence& at) {
  std::vector<std::string> parts;
  if (at.layer != kNone) {
    parts.push_back(fmt::format("layer {} ({})", at.layer, shortened(at.layer_name, kLongestName)));
  }
  if (!at.unit.empty()) {
    parts.push_back(at.sequence == kNone ? at.unit : fmt::format("{} #{}", at.unit, at.sequence));
  }
  if (at.instruction != kNone) parts.push_back(fmt::format("instruction {}", at.instruction));
  if (at.cycle != kNone) parts.push_back(fmt::format("cycle {}", at.cycle));
  if (at.expected_cycle != kNone && at.expected_cycle != at.cycle) {
    parts.push_back(fmt::format("expected in cycle {}", at.expected_cycle));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string first_value(const Divergence& at) {
  std::string text = at.field;
  if (at.address) text = fmt::format("{}:{:#x}", at.memory, *at.address);
  if (!at.tensor.empty()) {
    text += fmt::format(", which {} {} of {}", at.feeds_element ? "goes into" : "is",
                        to_string(at.element), shortened(at.tensor, kLongestName));
  } else if (!at.element.empty()) {
    text += fmt::format(", which is {} of the instruction's output", to_string(at.element));
  }
  if (at.expected.empty()) return text;
  return fmt::format("{}: expected {}, actual {}", text, shortened(at.expected, kLongestLine),
                     shortened(at.actual, kLongestLine));
}

std::string verdict_line(std::string_view name, const Verdict& verdict, const std::string& detail) {
  const char* word = verdict.checked ? "pass" : "not checked";
  const std::string outcome =
      verdict.first ? fmt::format("FAIL, {}", counted(verdict.failures, "difference")) : word;
  return fmt::format("{:<8}{}{}\n", name, outcome, detail.empty() ? "" : " (" + detail + ")");
}

std::string matched_text(const Comparison& comparison) {
  std::vector<std::string> parts;
  if (comparison.instructions > 0) parts.push_back(counted(comparison.instructions, "instruction"));
  if (comparison.items > 0) parts.push_back(counted(comparison.items, "item"));
  parts.push_back(counted(comparison.bytes, "byte"));
  return fmt::format("{} compared", fmt::join(parts, ", "));
}

std::string drift_text(const Comparison& comparison) {
  if (!comparison.drift) return "no cycles to compare";
  const std::int64_t drift = *comparison.drift;
  const std::string measured =
      drift == 0 ? "every cycle is the same"
                 : fmt::format("at worst {} {}", counted(std::abs(drift), "cycle"),
                               drift > 0 ? "late" : "early");
  return comparison.timing.checked ? measured : measured + "; give a tolerance to judge it";
}

}  // namespace

const Divergence* Comparison::divergence() const {
  // Something that ran too early comes before the wrong values that it causes.
  if (order.first && (!values.first || order.first->position <= values.first->position)) {
    return &*order.first;
  }
  if (values.first) return &*values.first;
  return timing.first ? &*timing.first : nullptr;
}

std::string describe(const Divergence& divergence) {
  const std::string place = whereabouts(divergence);
  std::string text = "mismatch: " + (place.empty() ? "" : place + ":\n  ") + divergence.message;
  if (const std::string first = first_value(divergence); !first.empty()) text += "\n  at " + first;
  for (const Field& diagnosis : divergence.diagnoses) text += "\n  looks like: " + diagnosis.value;
  if (!divergence.assembly.empty()) text += "\n  the instruction: " + divergence.assembly;
  if (!divergence.context.empty()) text += "\n  before it, in the actual trace:";
  for (const std::string& line : divergence.context) {
    text += "\n    " + shortened(line, kLongestLine);
  }
  return text;
}

std::string verdicts_text(const Comparison& comparison) {
  std::string text = verdict_line("values", comparison.values, matched_text(comparison)) +
                     verdict_line("order", comparison.order, "") +
                     verdict_line("timing", comparison.timing, drift_text(comparison));
  for (const std::string& note : comparison.notes) text += "note: " + printable(note) + '\n';
  return text;
}

}  // namespace mlasim::trace
