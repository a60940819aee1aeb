#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/import/tflite/dependence.hpp"
#include "sim/import/tflite/translation.hpp"

namespace mlasim::tflite {

/// A resource variable. It becomes a state when it is read before it is assigned.
struct Variable {
  std::optional<GraphTensor> initial;
  std::optional<TensorId> state;
  std::optional<TensorId> value;
};

/// What a branch or a loop hands to its subgraphs: some of its operands, then the variables.
struct Handover {
  std::vector<Index> operands;
  std::set<std::size_t> positions;  ///< Of those that are passed.
  std::vector<std::string> variables;
};

/// Builds the graph of one subgraph of a file.
class Importer {
 public:
  Importer(ModelFile file, Arithmetic arithmetic, int depth, int& calls);
  Graph build() &&;

 private:
  using Handler = void (Importer::*)(const Source&);

  /// The operators that are no single row of the table.
  static const std::map<std::string_view, Handler>& handlers();
  void require_supported(const Operators& operators) const;
  /// Adds every operator of the main subgraph, and of another those that `outputs` need.
  void run(const std::vector<Index>& outputs);
  /// `instead` replaces the operator's own translation.
  void add(const schema::Operator& op, const std::string& where,
           const std::optional<Translation>& instead = {});

  // Tensors.

  void require_new(Index index) const;
  void define(Index index, TensorId id);
  GraphTensor known(Index index) const;
  /// A constant or a state joins the graph when it is first read.
  TensorId value(Index index);
  TensorId operand(Index index, const Operator& op, std::size_t position);
  std::vector<Declared> declared(const std::vector<Index>& outputs) const;
  void check_shape(Index index, const Shape& inferred) const;
  /// What a state holds at first. Only an int8 one starts from its zero point.
  static Tensor blank(const TensorInfo& info);

  // Nodes.

  void fold(const Source& source, const std::vector<Tensor>& values);
  /// Works out an operator on constants now. Layers of 8-bit values and outputs are left to run.
  bool folds(const Source& source, const Translation& translation);
  void add_node(const Source& source, Translation translation);

  // Variables, in control.cpp.

  const std::string& variable_of(const Source& source) const;
  /// `like` describes one that nothing has initialized.
  TensorId current(const std::string& name, const TensorInfo& like);
  void name_variable(const Source& source);
  void read(const Source& source);
  void assign(const Source& source);
  /// The subgraph that runs once may only give variables their first values.
  void initialize(const Source& source);

  // Branches and loops, in control.cpp.

  Handover hand_over(const Source& source, std::vector<Index> operands,
                     std::set<std::size_t> positions) const;
  /// Those outputs of a subgraph that are at `positions`, and with `gives_variables` those too.
  Subgraph block(std::int32_t index, const Handover& handover,
                 const std::set<std::size_t>& positions, bool gives_variables);
  void add_call(const Source& source, std::string_view op, std::vector<TensorId> operands,
                const Handover& handover, const std::set<std::size_t>& results, Attributes blocks);
  void add_branch(const Source& source);
  /// A value that nothing needs is not carried, so its shape may change from turn to turn.
  void add_loop(const Source& source);

  ModelFile file_;
  Arithmetic arithmetic_;
  int depth_;
  int& calls_;
  /// A branch or loop may assign only the variables that it is handed.
  bool takes_any_variable_ = true;
  Graph graph_;
  std::set<Index> outputs_;
  std::set<Index> needed_;
  std::map<Index, TensorId> ids_;
  std::map<Index, Tensor> folded_;
  std::map<Index, TensorId> states_;
  std::map<Index, std::string> handles_;
  std::map<std::string, Variable> variables_;
};

}  // namespace mlasim::tflite
