#include "sim/import/tflite/updates.hpp"

#include <algorithm>

namespace mlasim::tflite {
namespace {

constexpr std::int64_t kOutside = -1;
/// As the size of a slice.
constexpr std::int64_t kToTheEnd = -1;

/// The position of a tensor's reader or writer, if it has just one and that is an operator.
std::optional<std::int64_t> only(const std::multimap<Index, std::int64_t>& users, Index index) {
  const auto [first, end] = users.equal_range(index);
  if (first == end || std::next(first) != end || first->second == kOutside) return std::nullopt;
  return first->second;
}

bool holds_plain_integers(const TensorInfo& tensor) {
  return (tensor.type == ElementType::kInt32 || tensor.type == ElementType::kInt64) &&
         tensor.quantization.scales.empty();
}

}  // namespace

UpdateFinder::UpdateFinder(const ModelFile& file, Operators operators,
                           const std::vector<Index>& outputs, Known known)
    : file_(file), operators_(std::move(operators)), known_(std::move(known)) {
  for (const Index index : file.inputs()) writers_.emplace(index, kOutside);
  for (const Index index : outputs) readers_.emplace(index, kOutside);
  for (std::int64_t position = 0; const schema::Operator* op : operators_) {
    for (const Index index : to_vector(op->inputs())) readers_.emplace(index, position);
    for (const Index index : to_vector(op->outputs())) writers_.emplace(index, position);
    ++position;
  }
}

// Its inputs all come before it, so a walk from writer to writer ends even in a damaged file.
const schema::Operator* UpdateFinder::writer(Index index,
                                             std::initializer_list<std::string_view> names) const {
  const auto position = only(writers_, index);
  if (!position) return nullptr;
  const schema::Operator* op = operators_[*position];
  const std::vector<Index> inputs = to_vector(op->inputs());
  const auto is_ready = [&](Index input) {
    return !writers_.contains(input) || only(writers_, input).value_or(kOutside) < *position;
  };
  const bool fits = std::ranges::count(names, file_.name_of(*op)) > 0 && !inputs.empty() &&
                    flatbuffers::VectorLength(op->outputs()) == 1 &&
                    std::ranges::all_of(inputs, is_ready);
  return fits ? op : nullptr;
}

Index UpdateFinder::origin(Index index) const {
  while (const schema::Operator* op = writer(index, {"RESHAPE", "EXPAND_DIMS", "SQUEEZE"})) {
    index = to_vector(op->inputs()).front();
  }
  return index;
}

std::optional<Integers> UpdateFinder::constant(Index index) const {
  const GraphTensor tensor = known_(index);
  if (!tensor.constant || !holds_plain_integers(tensor)) return std::nullopt;
  return tensor.constant->integers();
}

std::optional<UpdateFinder::Bounds> UpdateFinder::bounds(Index index) const {
  const GraphTensor whole = known_(index);
  if (whole.shape.size() != 1 || !holds_plain_integers(whole)) return std::nullopt;
  const schema::Operator* op = writer(index, {"CONCATENATION", "PACK"});
  const std::vector<Index> parts = op != nullptr ? to_vector(op->inputs()) : std::vector{index};
  if (element_count(known_(parts.front()).shape) != 1) return std::nullopt;
  Bounds found{origin(parts.front()), {}};
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const std::optional<Integers> values = constant(parts[i]);
    if (!values) return std::nullopt;
    found.others.insert(found.others.end(), values->begin(), values->end());
  }
  return found;
}

bool UpdateFinder::is_sum(Index sum, Index term, std::int64_t step) const {
  const schema::Operator* op = writer(sum, {"ADD"});
  if (op == nullptr || !holds_plain_integers(known_(sum)) ||
      options_of<schema::AddOptions>(*op).activation() != schema::Activation::NONE) {
    return false;
  }
  const std::vector<Index> terms = to_vector(op->inputs());
  const auto are = [&](Index a, Index b) {
    return origin(a) == term && constant(b) == Integers{step};
  };
  return terms.size() == 2 && (are(terms[0], terms[1]) || are(terms[1], terms[0]));
}

const schema::Operator* UpdateFinder::join_of(const schema::Operator& op) const {
  const std::vector<Index> inputs = to_vector(op.inputs());
  const std::vector<Index> outputs = to_vector(op.outputs());
  if (inputs.size() != 3 || outputs.empty() || writer(outputs[0], {"SLICE"}) != &op) return nullptr;
  const auto reader = only(readers_, outputs[0]);
  if (reader <= only(writers_, outputs[0])) return nullptr;
  const schema::Operator* join = operators_[reader.value()];
  const std::vector<Index> parts = to_vector(join->inputs());
  const bool is_computed = writers_.contains(inputs[1]) || writers_.contains(inputs[2]);
  // A layer in between could change a variable tensor.
  const auto is_variable = [&](Index index) { return file_.is_variable(index); };
  const bool fits = is_computed && file_.name_of(*join) == "CONCATENATION" && parts.size() == 3 &&
                    parts[1] != outputs[0] && std::ranges::none_of(inputs, is_variable);
  return fits ? join : nullptr;
}

std::optional<Translation> UpdateFinder::update(const schema::Operator& join) const {
  const std::vector<Index> parts = to_vector(join.inputs());
  const std::vector<Index> results = to_vector(join.outputs());
  if (parts.size() != 3 || results.size() != 1) return std::nullopt;
  const auto operands_of_slice = [&](Index part) {
    const schema::Operator* op = writer(part, {"SLICE"});
    return op != nullptr && join_of(*op) == &join ? to_vector(op->inputs()) : std::vector<Index>{};
  };
  const std::vector<Index> head = operands_of_slice(parts[0]);
  const std::vector<Index> tail = operands_of_slice(parts[2]);
  if (head.empty() || tail.empty() || head[0] != tail[0]) return std::nullopt;

  const GraphTensor buffer = known_(head[0]);
  const GraphTensor item = known_(parts[1]);
  const Shape& shape = buffer.shape;
  const std::size_t rank = shape.size();
  const auto& options = options_of<schema::ConcatenationOptions>(join);
  const bool joins_rows = rank > 0 && item.shape.size() == rank && item.shape[0] <= shape[0] &&
                          std::equal(shape.begin() + 1, shape.end(), item.shape.begin() + 1) &&
                          (options.axis() == 0 || options.axis() == -std::ssize(shape)) &&
                          options.activation() == schema::Activation::NONE;
  // A concatenation may rescale, which an update does not.
  const auto is_like_buffer = [&](Index index) {
    const TensorInfo info = file_.info(index);
    return info.type == buffer.type && info.quantization == buffer.quantization;
  };
  if (!joins_rows || !std::ranges::all_of(parts, is_like_buffer) || !is_like_buffer(results[0])) {
    return std::nullopt;
  }

  // Whether `sizes`, which are those of the last axes, take all of each.
  const auto are_whole = [&](const Integers& sizes) {
    return std::equal(sizes.rbegin(), sizes.rend(), shape.rbegin(),
                      [](auto size, auto extent) { return size == kToTheEnd || size == extent; });
  };
  const std::optional<Bounds> head_size = bounds(head[2]);
  const std::optional<Bounds> tail_start = bounds(tail[1]);
  const Integers tail_size = constant(tail[2]).value_or(Integers{});
  const bool fits = constant(head[1]) == Integers(rank) && head_size && tail_start &&
                    head_size->others.size() == rank - 1 && are_whole(head_size->others) &&
                    tail_start->others == Integers(rank - 1) && tail_size.size() == rank &&
                    tail_size[0] == kToTheEnd && are_whole(tail_size) &&
                    is_sum(tail_start->first, head_size->first, item.shape[0]);
  if (!fits) return std::nullopt;
  // The head's size serves as the start, which is clamped to 0 along the axes that the item fills.
  return Translation{{head[0], parts[1], head[2]}, {}, "tflite.dynamic_update_slice"};
}

}  // namespace mlasim::tflite
