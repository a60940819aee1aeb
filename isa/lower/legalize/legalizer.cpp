#include "isa/lower/legalize/legalizer.hpp"

namespace mlasim::lowering {

Index frame_of(const Shape& shape) {
  Index frame{1, 1, 1, 1};
  for (std::ptrdiff_t i = 0; i < std::ssize(shape); ++i) {
    frame[std::max<std::ptrdiff_t>(i + std::ssize(frame) - std::ssize(shape), 0)] *= shape[i];
  }
  return frame;
}

Index frame_around(const Shape& shape, std::size_t first, std::size_t end) {
  Index frame{1, 1, 1, 1};
  for (std::size_t i = 0; i < shape.size(); ++i) {
    frame[kRows + (i >= first ? 1 : 0) + (i >= end ? 1 : 0)] *= shape[i];
  }
  return frame;
}

Legalizer::Legalizer(const FlatGraph& flat, Program& program)
    : flat_(flat), graph_(flat.graph), program_(program), readers_(graph_.tensors().size()) {
  for (const Node& node : graph_.nodes()) {
    for (const TensorId id : node.inputs) readers_[id].push_back(&node);
    for (const TensorId id : node.outputs) writers_[id] = &node;
  }
  for (const FlatGraph::Junction& junction : flat.junctions) {
    for (const FlatGraph::Move& move : junction.moves) readers_[move.from].push_back(nullptr);
    if (junction.condition) readers_[*junction.condition].push_back(nullptr);
  }
  for (const TensorId id : graph_.inputs()) {
    declare(id, kNoIndex);
    plan_.values.back().is_variable = !is_input(id);
  }
  for (const auto& [current, next, initial] : graph_.states()) {
    values_[current] = add_value({initial.type(), initial.size(), kNoIndex, initial});
    readers_[next].push_back(nullptr);
  }
  for (const State& state : graph_.states()) find_update_in_place(state);
  for (const TensorId id : graph_.outputs()) {
    if (graph_.tensor(id).constant && !values_.contains(id)) declare(id, kNoIndex);
  }
}

void Legalizer::start(const Node& node) {
  node_ = &node;
  origin_ = origin_of(node);
  for (const TensorId id : node.outputs) declare(id, origin_.layer);
}

void Legalizer::start(const FlatGraph::Junction& junction) {
  node_ = nullptr;
  origin_ = {junction.layer, junction.home};
}

Plan Legalizer::finish() && {
  for (const TensorId id : ports()) plan_.inputs.push_back(values_.at(id));
  update_states();
  plan_.is_language_model = std::ranges::any_of(
      plan_.kernels, [](const Kernel& kernel) { return kernel.linear.has_value(); });
  for (const TensorId id : graph_.outputs()) plan_.outputs.push_back(values_.at(id));
  return std::move(plan_);
}

// From the next value back to the state, there may be only reshapes and scatters. What a scatter
// overwrites has no other reader, under any name, and the host reads none of them.
void Legalizer::find_update_in_place(const State& state) {
  std::vector<TensorId> chain;
  bool is_overwritten = false;
  for (TensorId id = state.next;; id = writers_.at(id)->inputs.front()) {
    if (is_output(id) || (is_overwritten && sole_reader_of(id) == nullptr)) return;
    if (id == state.current) break;
    const std::string_view op = writers_.contains(id) ? writers_.at(id)->op->name : "";
    if (op != "core.reshape" && op != "core.scatter") return;
    is_overwritten = is_overwritten || op == "core.scatter";
    chain.push_back(id);
  }
  if (is_overwritten) in_place_.insert(chain.begin(), chain.end());
}

// All the states change at once, so one that another takes, or that is an output, is copied first.
void Legalizer::update_states() {
  origin_ = {program_.layers.empty() ? kNoIndex
                                     : static_cast<std::uint32_t>(program_.layers.size() - 1)};
  std::vector<View> homes;
  for (const State& state : graph_.states()) {
    const View& home = homes.emplace_back(view_of(state.current));
    const auto takes_it = [&](const State& other) {
      return other.next == state.current && other.current != state.current;
    };
    if (is_output(state.current)) {
      declare(state.current, kNoIndex);
      program_.tensors.back().is_state = true;
    } else if (std::ranges::any_of(graph_.states(), takes_it)) {
      values_[state.current] = temporary(state.initial.type(), home.frame).value;
    } else {
      continue;
    }
    add_kernel(view_of(state.current), {home}).fusable = false;
  }
  auto home = homes.begin();
  for (const State& state : graph_.states()) {
    if (state.next != state.current && !in_place_.contains(state.next)) {
      add_kernel(*home, {view_of(state.next)}).fusable = false;
    }
    ++home;
  }
}

View Legalizer::view_of(TensorId id) {
  const GraphTensor& tensor = graph_.tensor(id);
  if (!values_.contains(id)) values_[id] = constant(tensor.constant.value()).value;
  return {values_[id], frame_of(tensor.shape)};
}

std::optional<ValueId> Legalizer::value_of(TensorId id) const {
  return values_.contains(id) ? std::optional(values_.at(id)) : std::nullopt;
}

View Legalizer::temporary(ElementType type, const Index& frame) {
  return {add_value({type, volume(frame)}), frame};
}

View Legalizer::constant(const Tensor& tensor) {
  const auto add = [&] { return add_value({tensor.type(), tensor.size(), kNoIndex, tensor}); };
  if (!origin_.band) return {add(), frame_of(tensor.shape())};
  const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes().data()),
                               tensor.bytes().size());
  const auto [found, is_new] = band_constants_.try_emplace({tensor.type(), bytes});
  if (is_new) found->second = add();
  return {found->second, frame_of(tensor.shape())};
}

std::uint32_t Legalizer::add_call(CustomCall call) {
  program_.custom_calls.push_back(std::move(call));
  return static_cast<std::uint32_t>(program_.custom_calls.size() - 1);
}

PlaceKind Legalizer::core() const {
  return origin_.home == Home::kEv && machine().ev.cores > 0 ? PlaceKind::kEv : PlaceKind::kTile;
}

Kernel& Legalizer::add_kernel(const View& output, std::vector<View> inputs) {
  const bool is_core = node_ != nullptr && node_->op->name.starts_with("core.");
  return plan_.kernels.emplace_back(
      Kernel{.shape = output.frame,
             .inputs = std::move(inputs),
             .output = output,
             .core = is_core || node_ == nullptr ? core() : PlaceKind::kTile,
             .layer = origin_.layer,
             .band = origin_.band,
             .fusable = is_core});
}

Term Legalizer::term(const Kernel& kernel, int input) const {
  return {Term::Kind::kInput, input, plan_.values[kernel.inputs[input].value].type};
}

bool Legalizer::is_input(TensorId id) const { return std::ranges::count(ports(), id) > 0; }

bool Legalizer::is_output(TensorId id) const {
  return std::ranges::count(graph_.outputs(), id) > 0;
}

const Node* Legalizer::sole_reader() const { return sole_reader_of(node_->outputs.front()); }

const Node* Legalizer::sole_reader_of(TensorId id) const {
  return readers_[id].size() == 1 && !is_output(id) ? readers_[id].front() : nullptr;
}

const Node* Legalizer::private_writer(TensorId id) const {
  const auto writer = writers_.find(id);
  if (writer == writers_.end() || sole_reader_of(id) == nullptr) return nullptr;
  const Node& node = *writer->second;
  const bool renames = node.op->name == "core.reshape" &&
                       graph_.tensor(node.inputs.front()).shape == graph_.tensor(id).shape;
  return renames ? private_writer(node.inputs.front()) : &node;
}

void Legalizer::absorb(const Node& writer) {
  plan_.values[values_.at(writer.outputs.front())].absorbed_by = origin_.layer;
}

// An output of the network has its own place in DRAM, and a constant is no tensor of the program.
// Nor is a variable, of which the check is to see only the last value.
bool Legalizer::alias_result() {
  const ValueId original = input(0).value;
  Value& shared = plan_.values[original];
  const Value& own = plan_.values[output().value];
  if (own.tensor != kNoIndex && in_place_.contains(node_->outputs.front())) {
    program_.tensors[own.tensor].fused = true;
  } else if (own.tensor != kNoIndex) {
    if (shared.constant || shared.is_variable || (shared.tensor != kNoIndex && own.is_port)) {
      return false;
    }
    if (shared.tensor == kNoIndex) {
      shared.tensor = own.tensor;
      shared.is_port = own.is_port;
    } else {
      program_.tensors[own.tensor].layer = kNoIndex;
      program_.tensors[own.tensor].alias_of = shared.tensor;
    }
  }
  plan_.values[output().value] = {};
  values_[node_->outputs.front()] = original;
  return true;
}

void Legalizer::fuse_into_reader() {
  fused_[sole_reader()] = node_;
  if (!flat_.sources[node_->outputs.front()]) return;
  program_.tensors.back().layer = origin_of(*sole_reader()).layer;
  program_.tensors.back().fused = true;
}

const Node* Legalizer::fused_node() const {
  const auto found = fused_.find(node_);
  return found == fused_.end() ? nullptr : found->second;
}

ValueId Legalizer::add_value(Value value) {
  plan_.values.push_back(std::move(value));
  return static_cast<ValueId>(plan_.values.size() - 1);
}

void Legalizer::declare(TensorId id, std::uint32_t layer) {
  const GraphTensor& tensor = graph_.tensor(id);
  const std::optional<TensorId> source = flat_.sources[id];
  values_[id] = add_value({tensor.type, element_count(tensor.shape),
                           source ? static_cast<std::uint32_t>(program_.tensors.size()) : kNoIndex,
                           tensor.constant, is_input(id) || is_output(id)});
  if (source) program_.tensors.push_back({tensor.info(), *source, layer});
}

}  // namespace mlasim::lowering
