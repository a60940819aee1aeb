#pragma once

// A converted loop that keeps each turn's result writes `item`, of k rows, into `buffer` as
//
//   CONCATENATION(SLICE(buffer, [0, 0...], [i, -1...]),
//                 item,
//                 SLICE(buffer, [i + k, 0...], [-1, -1...]))
//
// The slices change shape from turn to turn, but the whole is a dynamic_update_slice at row i.

#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/import/tflite/dependence.hpp"
#include "sim/import/tflite/translation.hpp"

namespace mlasim::tflite {

/// Recognizes such updates among the operators of a subgraph.
class UpdateFinder {
 public:
  using Known = std::function<GraphTensor(Index)>;

  UpdateFinder(const ModelFile& file, Operators operators, const std::vector<Index>& outputs,
               Known known);

  /// If `op` may be a slice of an update, the later concatenation that alone reads it. The slice
  /// has the same value if it is put off until then.
  const schema::Operator* join_of(const schema::Operator& op) const;
  /// What stands for a join and its two slices, if they are an update. All else that precedes the
  /// join must have been imported.
  std::optional<Translation> update(const schema::Operator& join) const;

 private:
  /// A vector of which only the first element is computed.
  struct Bounds {
    Index first;
    Integers others;
  };

  const schema::Operator* writer(Index index, std::initializer_list<std::string_view> names) const;
  /// The tensor that `index` is a reshaping of, or itself.
  Index origin(Index index) const;
  std::optional<Integers> constant(Index index) const;
  std::optional<Bounds> bounds(Index index) const;
  bool is_sum(Index sum, Index term, std::int64_t step) const;

  const ModelFile& file_;
  Operators operators_;
  Known known_;
  /// Positions in `operators_`, or kOutside for the subgraph's own inputs and outputs.
  std::multimap<Index, std::int64_t> writers_;
  std::multimap<Index, std::int64_t> readers_;
};

}  // namespace mlasim::tflite
