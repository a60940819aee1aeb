// TOPI's operators that pick or place elements, each as a rule for where an element comes from.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>

#include "kernels/golden/topi/topi.hpp"

namespace mlasim::golden {
namespace {

using Results = std::vector<Tensor>;
using Element = std::span<const std::byte>;

Element element_at(const Tensor& x, const Shape& index) {
  const int size = size_of(x.type());
  return x.bytes().subspan(position_in(x.shape(), index) * size, size);
}

Results elementwise(const Call& call, const std::function<Element(Shape index)>& source) {
  const TensorInfo& result = call.result();
  const std::int64_t count = element_count(result.shape);
  std::vector<std::byte> bytes;
  for (std::int64_t position = 0; position < count; ++position) {
    const Element element = source(unflatten(position, result.shape));
    bytes.insert(bytes.end(), element.begin(), element.end());
  }
  return {Tensor(result.type, result.shape, SharedBytes(std::move(bytes)))};
}

Tensor result_element(const Call& call, double value) {
  const ElementType type = call.result().type;
  if (!is_float(type) && type != ElementType::kBool) value = std::trunc(value);
  return Tensor::of_reals(type, {}, {&value, 1});
}

/// An operand that holds indices.
class Indices {
 public:
  explicit Indices(const Tensor& tensor) : shape_(tensor.shape()), values_(tensor.integers()) {}

  std::int64_t rank() const { return std::ssize(shape_); }
  std::int64_t operator[](const Shape& index) const { return values_[position_in(shape_, index)]; }

 private:
  Shape shape_;
  Shape values_;
};

/// TVM reads outside the tensor for an index that is. Here a negative one counts from the back.
std::int64_t trusted(const Call& call, std::int64_t index, std::int64_t extent) {
  if (index < 0 || index >= extent) call.unpredictable("an index lies outside its axis");
  return std::clamp<std::int64_t>(index < 0 ? index + extent : index, 0, extent - 1);
}

std::int64_t axis_of(const Call& call, std::string_view name) {
  const auto axis = call.node.get<std::int64_t>(name);
  return axis < 0 ? axis + std::ssize(call.info(0).shape) : axis;
}

Results take(const Call& call) {
  const Node& node = call.node;
  const bool flat = !node.given("axis");
  const Tensor x = flat ? call.inputs[0].reshaped({call.inputs[0].size()}) : call.inputs[0];
  const Indices indices(
      node.given("indices")
          ? Tensor::of_integers(ElementType::kInt64, {}, {&node.get<std::int64_t>("indices"), 1})
          : call.inputs[1]);
  const std::int64_t axis = flat ? 0 : axis_of(call, "axis");
  std::int64_t batch = flat ? 0 : node.get<std::int64_t>("batch_dims");
  if (batch < 0) batch += indices.rank();
  const std::int64_t extent = x.shape()[axis];
  const auto& mode = node.get<std::string>("mode");
  const Tensor nan = result_element(call, std::numeric_limits<double>::quiet_NaN());

  return elementwise(call, [&](Shape index) {
    const auto first = index.begin() + axis;
    const auto end = first + (indices.rank() - batch);
    Shape which(index.begin(), index.begin() + batch);
    which.insert(which.end(), first, end);
    std::int64_t i = indices[which];
    if (mode == "nan" && (i < 0 || i >= extent)) return nan.bytes();
    if (mode == "clip") i = std::clamp<std::int64_t>(i, 0, extent - 1);
    if (mode == "wrap") i = (i % extent + extent) % extent;
    index.insert(index.erase(first, end), trusted(call, i, extent));
    return element_at(x, index);
  });
}

Results gather(const Call& call) {
  const Tensor& x = call.inputs[0];
  const Indices indices(call.inputs[1]);
  const std::int64_t axis = axis_of(call, "axis");
  return elementwise(call, [&](Shape index) {
    index[axis] = trusted(call, indices[index], x.shape()[axis]);
    return element_at(x, index);
  });
}

Results gather_nd(const Call& call) {
  if (is_float(call.info(1).type)) return call.expanded();
  const Tensor& x = call.inputs[0];
  const Indices indices(call.inputs[1]);
  return elementwise(call, [&](const Shape& index) {
    const auto rest = index.begin() + (indices.rank() - 1);
    Shape which(index.begin(), rest);
    which.insert(which.begin(), 0);
    Shape source(index.begin(), index.begin() + call.node.get<std::int64_t>("batch_dims"));
    for (; which[0] < call.info(1).shape[0]; ++which[0]) {
      source.push_back(trusted(call, indices[which], x.shape()[source.size()]));
    }
    source.insert(source.end(), rest, index.end());
    return element_at(x, source);
  });
}

Results adv_index(const Call& call) {
  const Tensor& x = call.inputs[0];
  const std::vector<Indices> lists(call.inputs.begin() + 1, call.inputs.end());
  return elementwise(call, [&](const Shape& index) {
    const auto rest = index.end() - (std::ssize(x.shape()) - std::ssize(lists));
    Shape source;
    for (const Indices& list : lists) {
      source.push_back(trusted(call, list[Shape(index.begin(), rest)], x.shape()[source.size()]));
    }
    source.insert(source.end(), rest, index.end());
    return element_at(x, source);
  });
}

Results reverse_sequence(const Call& call) {
  const Tensor& x = call.inputs[0];
  const std::int64_t axis = axis_of(call, "seq_axis");
  const Shape lengths = call.inputs.size() > 1 ? call.inputs[1].integers() : Shape{};
  return elementwise(call, [&](Shape index) {
    std::int64_t length = x.shape()[axis];
    if (!lengths.empty()) length = std::min(length, lengths[index[axis_of(call, "batch_axis")]]);
    if (index[axis] < length) index[axis] = length - 1 - index[axis];
    return element_at(x, index);
  });
}

Results sparse_to_dense(const Call& call) {
  const Shape coordinates = call.inputs[0].integers();
  const std::int64_t depth = call.info(0).shape.size() == 2 ? call.info(0).shape[1] : 1;
  std::map<Shape, std::int64_t> entries;
  for (auto first = coordinates.begin(); first != coordinates.end(); first += depth) {
    entries[Shape(first, first + depth)] = (first - coordinates.begin()) / depth;
  }
  const Tensor values = call.inputs[1].reshaped({call.inputs[1].size()});
  const Tensor other = result_element(call, call.node.get<double>("default_value"));
  return elementwise(call, [&](Shape index) {
    index.resize(depth);
    const auto entry = entries.find(index);
    return entry == entries.end() ? other.bytes() : element_at(values, {entry->second});
  });
}

Results matrix_set_diag(const Call& call) {
  const Tensor& x = call.inputs[0];
  const Tensor& diagonal = call.inputs[1];
  const auto lowest = call.node.get<std::int64_t>("k1");
  const auto highest = call.node.get<std::int64_t>("k2");
  const std::int64_t rows = x.shape().rbegin()[1];
  const std::int64_t columns = x.shape().back();
  return elementwise(call, [&](Shape index) {
    const std::int64_t row = index.rbegin()[1];
    const std::int64_t column = index.back();
    const std::int64_t k = column - row;
    if (k < lowest || k > highest) return element_at(x, index);
    index.resize(index.size() - 2);
    std::int64_t along = std::min(row, column);
    if (lowest < highest) {
      index.push_back(highest - k);
      // So many elements of the diagonal come after this one.
      const std::int64_t later = std::min(rows - row, columns - column) - 1;
      if (call.node.get<bool>(k >= 0 ? "super_diag_right_align" : "sub_diag_right_align")) {
        along = diagonal.shape().back() - 1 - later;
      }
    }
    index.push_back(along);
    return element_at(diagonal, index);
  });
}

Results padded(const Call& call) {
  const Tensor& x = call.inputs[0];
  const auto& before = call.node.get<Shape>("pad_before");
  const auto& mode = call.node.get<std::string>("pad_mode");
  const Tensor value =
      result_element(call, call.node.given("pad_value") ? call.node.get<double>("pad_value") : 0);
  return elementwise(call, [&](Shape index) {
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      const std::int64_t last = x.shape()[axis] - 1;
      std::int64_t& i = index[axis];
      if (axis < before.size()) i -= before[axis];
      if (mode == "constant" && (i < 0 || i > last)) return value.bytes();
      if (mode == "reflect" && last > 0) i = last - std::abs(last - std::abs(i) % (2 * last));
      i = std::clamp<std::int64_t>(i, 0, last);
    }
    return element_at(x, index);
  });
}

}  // namespace

std::vector<Definition> topi_indexing() {
  return {{"topi.take", take},
          {"topi.gather", gather},
          {"topi.gather_nd", gather_nd},
          {"topi.adv_index", adv_index},
          {"topi.reverse_sequence", reverse_sequence},
          {"topi.sparse_to_dense", sparse_to_dense},
          {"topi.matrix_set_diag", matrix_set_diag},
          {"topi.pad", padded}};
}

}  // namespace mlasim::golden
