#include "sim/import/tflite/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "kernels/core/error.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/import/arithmetic.hpp"
#include "sim/import/tflite/importer.hpp"
#include "sim/import/tflite/updates.hpp"

namespace mlasim::tflite {
namespace {

constexpr int kMaxNesting = 16;
constexpr int kMaxCalls = 4096;
constexpr std::int64_t kMaxFoldedElements = std::int64_t{1} << 26;

/// The part of a constant operand's quantization that the runtimes' kernels use. A bias is in the
/// units of its sum, whatever the file says: person_detect's have scales along an axis that they
/// lack. Of int8 weights, only a fully connected layer's with one scale have a zero point.
Quantization effective_quantization(const TensorInfo& constant, std::string_view op,
                                    std::string_view role) {
  if (role == "bias?") return {};
  Quantization quantization = constant.quantization;
  const bool has_zero_point = constant.type != ElementType::kInt8 ||
                              (op == "tflite.fully_connected" && quantization.scales.size() == 1);
  if (!has_zero_point) std::ranges::fill(quantization.zero_points, 0);
  return quantization;
}

/// Old converters disagree with the runtimes about axes of extent 1, so those do not count.
void require_same_extents(const Shape& inferred, const Shape& declared) {
  require(without_unit_axes(inferred) == without_unit_axes(declared),
          "the result is {}, but the file says {}", to_string(inferred), to_string(declared));
}

}  // namespace

Importer::Importer(ModelFile file, Arithmetic arithmetic, int depth, int& calls)
    : file_(std::move(file)), arithmetic_(arithmetic), depth_(depth), calls_(calls) {
  require(depth <= kMaxNesting, "subgraphs nest over {} deep", kMaxNesting);
  require(++calls <= kMaxCalls, "subgraphs are called from over {} places", kMaxCalls);
}

Graph Importer::build() && {
  for (const Index index : file_.inputs()) define(index, graph_.add_input(file_.info(index)));
  run(file_.outputs());
  require(!file_.outputs().empty(), "the model has no outputs");
  for (const Index index : file_.outputs()) graph_.add_output(value(index));
  for (const auto& [index, state] : states_) graph_.set_next(state, ids_.at(index));
  for (const auto& [name, variable] : variables_) {
    if (variable.state && variable.value) graph_.set_next(*variable.state, *variable.value);
  }
  return std::move(graph_);
}

const std::map<std::string_view, Importer::Handler>& Importer::handlers() {
  static const std::map<std::string_view, Handler> table = {
      {"IF", &Importer::add_branch},        {"WHILE", &Importer::add_loop},
      {"CALL_ONCE", &Importer::initialize}, {"VAR_HANDLE", &Importer::name_variable},
      {"READ_VARIABLE", &Importer::read},   {"ASSIGN_VARIABLE", &Importer::assign}};
  return table;
}

void Importer::require_supported(const Operators& operators) const {
  std::map<std::string, int> missing;
  for (const schema::Operator* op : operators) {
    const std::string name = file_.name_of(*op);
    if (!can_translate(name) && !handlers().contains(name)) ++missing[name];
  }
  std::vector<std::string> listed;
  for (const auto& [name, uses] : missing) {
    listed.push_back(uses == 1 ? name : fmt::format("{} ({} times)", name, uses));
  }
  require(listed.empty(), "unsupported operator{}: {}", listed.size() == 1 ? "" : "s",
          fmt::join(listed, ", "));
}

void Importer::run(const std::vector<Index>& outputs) {
  outputs_ = needed_ = {outputs.begin(), outputs.end()};
  Operators live = live_operators(file_, needed_);
  if (depth_ == 0) live = file_.operators();
  require_supported(live);
  for (const schema::Operator* op : live) {
    for (const Index index : to_vector(op->inputs())) needed_.insert(index);
  }
  const UpdateFinder finder(file_, live, outputs, [this](Index index) { return known(index); });
  // By join, the slices that wait to learn whether it makes an update of them, and where they are.
  std::map<const schema::Operator*, std::vector<std::pair<const schema::Operator*, std::string>>>
      waiting;
  auto next = live.begin();
  for (int position = 0; const schema::Operator* op : file_.operators()) {
    const std::string where = fmt::format("operator {}", position++);
    if (next == live.end() || *next != op) continue;
    ++next;
    if (const schema::Operator* join = within(where, [&] { return finder.join_of(*op); })) {
      waiting[join].emplace_back(op, where);
      continue;
    }
    std::optional<Translation> update;
    if (const auto slices = waiting.extract(op)) {
      update = within(where, [&] { return finder.update(*op); });
      if (!update) {
        for (const auto& [slice, place] : slices.mapped()) add(*slice, place);
      }
    }
    add(*op, where, update);
  }
}

void Importer::add(const schema::Operator& op, const std::string& where,
                   const std::optional<Translation>& instead) {
  const std::string name = file_.name_of(op);
  const auto handler = handlers().find(name);
  Source source{
      file_, op, arithmetic_, to_vector(op.inputs()), to_vector(op.outputs()), [this](Index index) {
        return known(index);
      }};
  while (!source.inputs.empty() && source.inputs.back() == kAbsent) source.inputs.pop_back();
  const std::string result = within(where, [&] {
    require(handler != handlers().end() || !source.outputs.empty(),
            "0 outputs, but it has 1 or more");
    return source.outputs.empty()
               ? ""
               : fmt::format(" \"{}\"", file_.tensor_name(source.outputs.front()));
  });
  within(fmt::format("{} ({}{})", where, name, result), [&] {
    if (handler != handlers().end()) return (this->*handler->second)(source);
    require(!source.inputs.empty(), "it has no inputs");
    add_node(source, instead ? *instead : translate(name, source));
  });
}

void Importer::require_new(Index index) const {
  require(!ids_.contains(index) && !folded_.contains(index), "tensor \"{}\" is written twice",
          file_.tensor_name(index));
}

void Importer::define(Index index, TensorId id) {
  require_new(index);
  ids_.emplace(index, id);
}

GraphTensor Importer::known(Index index) const {
  if (ids_.contains(index)) return graph_.tensor(ids_.at(index));
  GraphTensor tensor{file_.info(index), std::nullopt};
  if (folded_.contains(index)) {
    tensor.shape = folded_.at(index).shape();
    tensor.constant = folded_.at(index);
  } else if (!file_.is_variable(index)) {
    tensor.constant = file_.constant(index);
  }
  // Translations compute with the shape before the graph has seen it.
  Shape filled = tensor.shape;
  std::ranges::replace(filled, 0, 1);
  within(fmt::format("tensor \"{}\"", tensor.name), [&] { validate(filled); });
  return tensor;
}

TensorId Importer::value(Index index) {
  if (ids_.contains(index)) return ids_.at(index);
  const GraphTensor tensor = known(index);
  if (tensor.constant) {
    return ids_[index] = graph_.add_constant(tensor.name, *tensor.constant, tensor.quantization);
  }
  require(file_.is_variable(index), "tensor \"{}\" is read before anything writes it", tensor.name);
  require(depth_ == 0, "\"{}\" is a layer's state, which a branch or loop cannot keep",
          tensor.name);
  return ids_[index] = states_[index] =
             graph_.add_state(tensor.name, blank(tensor), tensor.quantization);
}

TensorId Importer::operand(Index index, const Operator& op, std::size_t position) {
  const std::string_view role = position < op.inputs.size() ? op.inputs[position] : "";
  if (ids_.contains(index) || (role != "weights" && role != "bias?")) return value(index);
  const GraphTensor tensor = known(index);
  if (!tensor.constant) return value(index);
  return graph_.add_constant(tensor.name, *tensor.constant,
                             effective_quantization(tensor, op.name, role));
}

std::vector<Declared> Importer::declared(const std::vector<Index>& outputs) const {
  std::vector<Declared> results;
  for (const Index index : outputs) {
    const TensorInfo info = file_.info(index);
    results.push_back({info.name, info.type, std::nullopt, info.quantization});
  }
  return results;
}

void Importer::check_shape(Index index, const Shape& inferred) const {
  if (file_.has_fixed_shape(index)) require_same_extents(inferred, file_.info(index).shape);
}

Tensor Importer::blank(const TensorInfo& info) {
  constexpr std::int64_t kMaxState = std::int64_t{1} << 26;
  validate(info.shape);
  require(element_count(info.shape) <= kMaxState,
          "a state of shape {} is past the limit of {} elements", to_string(info.shape), kMaxState);
  const std::int64_t zero = info.type == ElementType::kInt8 ? zero_point_of(info) : 0;
  return Tensor::of_integers(info.type, info.shape, Integers(element_count(info.shape), zero));
}

void Importer::fold(const Source& source, const std::vector<Tensor>& values) {
  require(values.size() == source.outputs.size(), "{} outputs, but it has {}",
          source.outputs.size(), values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    check_shape(source.outputs[i], values[i].shape());
    require_new(source.outputs[i]);
    folded_.emplace(source.outputs[i], values[i]);
  }
}

bool Importer::folds(const Source& source, const Translation& translation) {
  const auto is_output = [&](Index index) { return outputs_.contains(index); };
  const bool is_layer = find_operator(translation.op).is_primitive != nullptr &&
                        !source.result().quantization.scales.empty();
  if (is_layer || std::ranges::any_of(source.outputs, is_output)) return false;
  std::vector<GraphTensor> operands;
  for (const Index index : translation.operands) {
    if (!operands.emplace_back(known(index)).constant) return false;
  }
  if (translation.appended) operands.push_back({{}, translation.appended});

  Graph scratch;
  std::vector<TensorId> ids;
  std::vector<Tensor> values;
  for (const GraphTensor& tensor : operands) {
    values.push_back(tensor.constant.value());
    ids.push_back(scratch.add_constant(tensor.name, values.back(), tensor.quantization));
  }
  for (const TensorId id :
       scratch.apply(translation.op, ids, translation.attributes, declared(source.outputs))) {
    if (element_count(scratch.tensor(id).shape) > kMaxFoldedElements) return false;
  }
  fold(source, golden::evaluate_all(scratch, scratch.nodes().back(), values));
  return true;
}

void Importer::add_node(const Source& source, Translation translation) {
  if (translation.value) return fold(source, {*translation.value});
  const Operator& op = find_operator(translation.op);
  if (!translation.operands.empty()) {
    translation.attributes.merge(
        arithmetic_attributes(arithmetic_, op.name, known(translation.operands.front()).type));
  }
  if (translation.states.empty() && folds(source, translation)) return;

  std::vector<TensorId> operands;
  for (const Index index : translation.operands) {
    operands.push_back(operand(index, op, operands.size()));
  }
  if (translation.appended) operands.push_back(graph_.add_constant("zero", *translation.appended));
  const std::vector<TensorId> results = graph_.apply(
      op.name, std::move(operands), std::move(translation.attributes), declared(source.outputs));
  const std::size_t own = results.size() - translation.states.size();
  require(own == source.outputs.size(), "{} outputs, but it has {}", source.outputs.size(), own);
  for (std::size_t i = 0; i < own; ++i) {
    check_shape(source.outputs[i], graph_.tensor(results[i]).shape);
    define(source.outputs[i], results[i]);
  }
  for (std::size_t i = own; i < results.size(); ++i) ids_[translation.states[i - own]] = results[i];
}

Graph import_model(SharedBytes bytes, Arithmetic arithmetic) {
  int calls = 0;
  return Importer(ModelFile(std::move(bytes)), arithmetic, 0, calls).build();
}

}  // namespace mlasim::tflite
