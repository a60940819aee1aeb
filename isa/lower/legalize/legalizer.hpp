#pragma once

#include <map>
#include <set>
#include <vector>

#include "isa/lower/flatten.hpp"
#include "isa/lower/kernel.hpp"
#include "isa/program/program.hpp"

namespace mlasim::lowering {

/// A shape as four axes: ones are put in front, or the leading axes are joined.
Index frame_of(const Shape& shape);
/// Three axes: all before `first`, those from there up to `end`, and all after.
Index frame_around(const Shape& shape, std::size_t first, std::size_t end);

/// What an operator's legalization works with. It is on one node at a time.
class Legalizer {
 public:
  /// Lists the tensors in `program`, which has its machine and its layers.
  Legalizer(const FlatGraph& flat, Program& program);

  void start(const Node& node);
  /// There is no node then.
  void start(const FlatGraph::Junction& junction);
  Plan finish() &&;

  const Graph& graph() const { return graph_; }
  const Machine& machine() const { return program_.machine; }
  const Node& node() const { return *node_; }
  const GraphTensor& operand(std::size_t position) const {
    return graph_.tensor(node_->inputs[position]);
  }
  const GraphTensor& result() const { return graph_.tensor(node_->outputs.front()); }

  /// Each in its own frame_of().
  View view_of(TensorId id);
  View input(std::size_t position) { return view_of(node_->inputs[position]); }
  View output() { return view_of(node_->outputs.front()); }
  /// The value of a tensor, unless that is a constant which nothing has read yet.
  std::optional<ValueId> value_of(TensorId id) const;
  View temporary(ElementType type, const Index& frame);
  View constant(const Tensor& tensor);
  Value& value(const View& view) { return plan_.values[view.value]; }
  /// Returns its position in the program's.
  std::uint32_t add_call(CustomCall call);

  /// The kind of core that the node belongs on.
  PlaceKind core() const;
  /// A kernel that covers all of `output`.
  Kernel& add_kernel(const View& output, std::vector<View> inputs);
  /// The kernel's input, for its recipe.
  Term term(const Kernel& kernel, int input) const;

  bool is_input(TensorId id) const;
  bool is_output(TensorId id) const;
  /// The node that reads the result, if there is just one and the host does not.
  const Node* sole_reader() const;
  /// Makes the result the first operand under another name, and says whether that could be done.
  bool alias_result();
  /// Whether the node is a scatter that alone reads a state, and whose result is that state's next.
  bool updates_state() const { return in_place_.contains(node_->outputs.front()); }
  /// The node that computes `id` for just one reader, under whatever names.
  const Node* private_writer(TensorId id) const;
  /// Says that the current node does the work of that writer, whose kernels are then dropped.
  void absorb(const Node& writer);
  /// Leaves the node for its sole reader to absorb.
  void fuse_into_reader();
  /// The node that was left for this one to absorb, if any.
  const Node* fused_node() const;

 private:
  std::span<const TensorId> ports() const { return std::span(graph_.inputs()).first(flat_.ports); }
  ValueId add_value(Value value);
  void declare(TensorId id, std::uint32_t layer);
  const Node* sole_reader_of(TensorId id) const;
  FlatGraph::Origin origin_of(const Node& node) const {
    return flat_.origins[&node - graph_.nodes().data()];
  }
  void find_update_in_place(const State& state);
  void update_states();

  const FlatGraph& flat_;
  const Graph& graph_;
  Program& program_;
  Plan plan_;
  const Node* node_ = nullptr;
  FlatGraph::Origin origin_;
  std::map<TensorId, ValueId> values_;
  /// By their bytes, since all bands have the same indices and weights for their columns.
  std::map<std::pair<ElementType, std::string_view>, ValueId> band_constants_;
  std::map<TensorId, const Node*> writers_;
  std::vector<std::vector<const Node*>>
      readers_;                               ///< By tensor. Null stands for a state or a junction.
  std::map<const Node*, const Node*> fused_;  ///< By the node that absorbs it.
  /// The tensors from a state to its next value, if all of them are its own bytes.
  std::set<TensorId> in_place_;
};

}  // namespace mlasim::lowering
