#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/import/model.hpp"
#include "sim/import/operator_names.hpp"
#include "sim/import/settings_file.hpp"

namespace mlasim {

/// A runtime's arithmetic, with whatever a user's hardware does otherwise.
class ArithmeticProfile {
 public:
  /// A runtime by its name, or else a TOML file by its path.
  explicit ArithmeticProfile(std::string_view name_or_path = name_of(Arithmetic::kTfliteMicro));

  /// The runtime's, or the file's path.
  const std::string& name() const { return name_; }
  Arithmetic base() const { return base_; }

  /// Changes the attributes of a graph that was imported with base(). Refuses a setting for a
  /// layer that the graph lacks.
  void apply(Graph& graph) const;

 private:
  /// What a setting is for. Each overrides those before it.
  enum class Scope : std::uint8_t { kAll, kOperator, kLayer };

  struct Override {
    Scope scope = Scope::kAll;
    std::string target;  ///< The operator's or the layer's name.
    Setting setting;

    bool applies_to(const Graph& graph, const Node& node) const;
  };

  void add(const Setting& setting);
  void change_nodes(Graph& graph) const;

  std::string name_;
  Arithmetic base_ = Arithmetic::kTfliteMicro;
  std::vector<Override> overrides_;
};

Graph load_model(std::string_view name_or_path, const ArithmeticProfile& arithmetic,
                 const ShapeHints& hints = {});

}  // namespace mlasim
