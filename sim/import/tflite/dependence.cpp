#include "sim/import/tflite/dependence.hpp"

#include <algorithm>
#include <ranges>

#include "kernels/core/error.hpp"

namespace mlasim::tflite {
namespace {

std::vector<std::int32_t> called_by(const schema::Operator& op) {
  if (const auto* branch = op.options_as<schema::IfOptions>()) {
    return {branch->then_graph(), branch->else_graph()};
  }
  if (const auto* loop = op.options_as<schema::WhileOptions>()) {
    return {loop->condition(), loop->body()};
  }
  return {};
}

/// Adds the positions of the inputs of `file` that lead to `needed`.
void add_inputs_behind(const ModelFile& file, std::set<Index> needed,
                       std::set<std::size_t>& positions) {
  live_operators(file, needed);
  const std::vector<Index> inputs = file.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (needed.contains(inputs[i])) positions.insert(i);
  }
}

}  // namespace

Operators live_operators(const ModelFile& file, std::set<Index>& needed) {
  const Operators all = file.operators();
  Operators live;
  for (const schema::Operator* op : std::views::reverse(all)) {
    const std::vector<Index> outputs = to_vector(op->outputs());
    const bool has_effect = outputs.empty() || !called_by(*op).empty();
    if (!has_effect &&
        std::ranges::none_of(outputs, [&](Index index) { return needed.contains(index); })) {
      continue;
    }
    live.push_back(op);
    for (const Index index : to_vector(op->inputs())) needed.insert(index);
  }
  std::ranges::reverse(live);
  return live;
}

std::set<std::size_t> carried_values(const ModelFile& condition, const ModelFile& body,
                                     std::set<std::size_t> wanted) {
  const std::vector<Index> decision = condition.outputs();
  add_inputs_behind(condition, {decision.begin(), decision.end()}, wanted);
  const std::vector<Index> outputs = body.outputs();
  for (bool grew = true; grew;) {
    std::set<Index> needed;
    for (const std::size_t position : wanted) {
      require(position < outputs.size(), "the body lacks output {}", position);
      needed.insert(outputs[position]);
    }
    const std::size_t before = wanted.size();
    add_inputs_behind(body, needed, wanted);
    grew = wanted.size() > before;
  }
  return wanted;
}

bool reaches_variables(const ModelFile& file, const schema::Operator& op) {
  std::set<std::int32_t> seen;
  std::vector<std::int32_t> pending = called_by(op);
  while (!pending.empty()) {
    const std::int32_t index = pending.back();
    pending.pop_back();
    if (!seen.insert(index).second) continue;
    for (const schema::Operator* inner : file.subgraph(index).operators()) {
      if (file.name_of(*inner).ends_with("_VARIABLE")) return true;
      std::ranges::copy(called_by(*inner), std::back_inserter(pending));
    }
  }
  return false;
}

}  // namespace mlasim::tflite
