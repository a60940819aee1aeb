// Resource variables, branches and loops.

#include "kernels/core/error.hpp"
#include "sim/import/tflite/importer.hpp"

namespace mlasim::tflite {
namespace {

std::set<std::size_t> first_positions(std::size_t count) {
  std::set<std::size_t> positions;
  for (std::size_t i = 0; i < count; ++i) positions.insert(i);
  return positions;
}

}  // namespace

const std::string& Importer::variable_of(const Source& source) const {
  require(handles_.contains(source.inputs.front()), "its first input is no variable");
  return handles_.at(source.inputs.front());
}

TensorId Importer::current(const std::string& name, const TensorInfo& like) {
  Variable& variable = variables_[name];
  if (variable.value) return *variable.value;
  require(depth_ == 0, "the variable \"{}\" is not initialized", name);
  const GraphTensor first = variable.initial.value_or(GraphTensor{like, std::nullopt});
  variable.state =
      graph_.add_state(name, first.constant ? *first.constant : blank(first), first.quantization);
  return variable.value.emplace(*variable.state);
}

void Importer::name_variable(const Source& source) {
  require(source.outputs.size() == 1, "{} outputs, but it has 1", source.outputs.size());
  const auto& options = options_of<schema::VarHandleOptions>(source.op);
  const std::string container = flatbuffers::GetString(options.container());
  handles_[source.outputs.front()] =
      (container.empty() ? "" : container + "/") + flatbuffers::GetString(options.shared_name());
}

void Importer::read(const Source& source) {
  source.require_inputs(1);
  require(source.outputs.size() == 1, "{} outputs, but it has 1", source.outputs.size());
  define(source.outputs.front(), current(variable_of(source), source.result()));
}

void Importer::assign(const Source& source) {
  source.require_inputs(2);
  const std::string& name = variable_of(source);
  require(takes_any_variable_ || variables_.contains(name),
          "the variable \"{}\" is not initialized", name);
  variables_[name].value = value(source.inputs[1]);
}

void Importer::initialize(const Source& source) {
  const std::int32_t index = options_of<schema::CallOnceOptions>(source.op).subgraph();
  Importer once(file_.subgraph(index), arithmetic_, depth_ + 1, calls_);
  within(fmt::format("subgraph {}", index), [&] { once.run({}); });
  for (const auto& [name, variable] : once.variables_) {
    // One that it never assigns has its value from a CALL_ONCE of its own.
    const GraphTensor& first =
        variable.value ? once.graph_.tensor(*variable.value) : variable.initial.value();
    require(first.constant.has_value(), "the variable \"{}\" must start from a constant", name);
    variables_[name].initial = first;
  }
}

Handover Importer::hand_over(const Source& source, std::vector<Index> operands,
                             std::set<std::size_t> positions) const {
  std::erase_if(positions, [&](std::size_t i) {
    require(i < operands.size(), "a subgraph takes more than its {} operands", operands.size());
    return handles_.contains(operands[i]);
  });
  Handover handover{std::move(operands), std::move(positions)};
  if (!reaches_variables(file_, source.op)) return handover;
  for (const auto& [name, variable] : variables_) handover.variables.push_back(name);
  return handover;
}

Subgraph Importer::block(std::int32_t index, const Handover& handover,
                         const std::set<std::size_t>& positions, bool gives_variables) {
  return within(fmt::format("subgraph {}", index), [&] {
    Importer inner(file_.subgraph(index), arithmetic_, depth_ + 1, calls_);
    inner.takes_any_variable_ = false;
    const std::vector<Index> inputs = inner.file_.inputs();
    require(inputs.size() == handover.operands.size(), "{} inputs, but it is given {}",
            inputs.size(), handover.operands.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Index outer = handover.operands[i];
      if (handles_.contains(outer)) inner.handles_[inputs[i]] = handles_.at(outer);
      if (!handover.positions.contains(i)) continue;
      TensorInfo info = inner.file_.info(inputs[i]);
      info.shape = known(outer).shape;
      inner.define(inputs[i], inner.graph_.add_input(info));
    }
    for (const std::string& name : handover.variables) {
      inner.variables_[name].value =
          inner.graph_.add_input(graph_.tensor(current(name, {})).info());
    }

    const std::vector<Index> all = inner.file_.outputs();
    std::vector<Index> outputs;
    for (const std::size_t position : positions) {
      require(position < all.size(), "it lacks output {}", position);
      outputs.push_back(all[position]);
    }
    inner.run(outputs);
    for (const Index output : outputs) inner.graph_.add_output(inner.value(output));
    for (const std::string& name : handover.variables) {
      if (gives_variables) inner.graph_.add_output(inner.current(name, {}));
    }
    return std::make_shared<const Graph>(std::move(inner.graph_));
  });
}

void Importer::add_call(const Source& source, std::string_view op, std::vector<TensorId> operands,
                        const Handover& handover, const std::set<std::size_t>& results,
                        Attributes blocks) {
  for (const std::size_t position : handover.positions) {
    operands.push_back(value(handover.operands[position]));
  }
  for (const std::string& name : handover.variables) operands.push_back(current(name, {}));
  std::vector<Index> outputs;
  for (const std::size_t position : results) outputs.push_back(source.outputs[position]);
  const std::vector<TensorId> ids =
      graph_.apply(op, std::move(operands), std::move(blocks), declared(outputs));
  auto next = ids.begin();
  for (const Index index : outputs) define(index, *next++);
  for (const std::string& name : handover.variables) variables_[name].value = *next++;
}

void Importer::add_branch(const Source& source) {
  require(!source.inputs.empty(), "it has no inputs");
  const auto& options = options_of<schema::IfOptions>(source.op);
  const Handover handover = hand_over(source, {source.inputs.begin() + 1, source.inputs.end()},
                                      first_positions(source.inputs.size() - 1));
  const std::set<std::size_t> results = first_positions(source.outputs.size());
  add_call(source, "tflite.if", {value(source.inputs.front())}, handover, results,
           {{"then", block(options.then_graph(), handover, results, true)},
            {"else", block(options.else_graph(), handover, results, true)}});
}

void Importer::add_loop(const Source& source) {
  source.require_inputs(source.outputs.size());
  const auto& options = options_of<schema::WhileOptions>(source.op);
  std::set<std::size_t> wanted;
  for (std::size_t i = 0; i < source.outputs.size(); ++i) {
    if (handles_.contains(source.inputs[i])) {
      handles_[source.outputs[i]] = handles_.at(source.inputs[i]);
    } else if (needed_.contains(source.outputs[i])) {
      wanted.insert(i);
    }
  }
  const Handover handover = hand_over(
      source, source.inputs,
      carried_values(file_.subgraph(options.condition()), file_.subgraph(options.body()), wanted));
  add_call(source, "tflite.while", {}, handover, handover.positions,
           {{"condition", block(options.condition(), handover, {0}, false)},
            {"body", block(options.body(), handover, handover.positions, true)}});
}

}  // namespace mlasim::tflite
