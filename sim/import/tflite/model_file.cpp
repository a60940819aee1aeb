#include "sim/import/tflite/model_file.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/fixed_point.hpp"
#include "sim/import/packed.hpp"

namespace mlasim::tflite {
namespace {

constexpr std::uint32_t kVersion = 3;

template <class T>
const T& at(const flatbuffers::Vector<flatbuffers::Offset<T>>* items, std::int64_t index,
            std::string_view what) {
  const auto count = static_cast<std::int64_t>(flatbuffers::VectorLength(items));
  require(index >= 0 && index < count, "there is no {} {}: the file has {}", what, index, count);
  return *items->Get(static_cast<flatbuffers::uoffset_t>(index));
}

const schema::Model* verified(std::span<const std::byte> bytes) {
  constexpr std::size_t kHeaderSize = 8;
  const auto has = [&](const char* identifier) {
    return bytes.size() >= kHeaderSize &&
           flatbuffers::BufferHasIdentifier(bytes.data(), identifier);
  };
  const bool is_circle = has("CIR0");
  require(is_circle || has(schema::ModelIdentifier()),
          "not a TFLite model: it lacks the identifier {}", schema::ModelIdentifier());
  // A longer file keeps its weights after the FlatBuffer.
  const std::size_t size = std::min<std::size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), size);
  require(verifier.VerifyBuffer<schema::Model>(nullptr),
          "the TFLite model is cut short or corrupt");
  const schema::Model* model = schema::GetModel(bytes.data());
  require(is_circle || model->version() == kVersion,
          "the TFLite model is of version {}, but only {} is read", model->version(), kVersion);
  return model;
}

ElementType element_type(schema::TensorType type) {
  switch (type) {
    case schema::TensorType::INT8:
      return ElementType::kInt8;
    case schema::TensorType::UINT8:
      return ElementType::kUint8;
    case schema::TensorType::INT16:
      return ElementType::kInt16;
    case schema::TensorType::INT32:
      return ElementType::kInt32;
    case schema::TensorType::INT64:
      return ElementType::kInt64;
    case schema::TensorType::FLOAT32:
      return ElementType::kFloat32;
    case schema::TensorType::FLOAT64:
      return ElementType::kFloat64;
    case schema::TensorType::BOOL:
      return ElementType::kBool;
    case schema::TensorType::INT4:
      return ElementType::kInt4;
    case schema::TensorType::UINT16:
      return ElementType::kUint16;
    case schema::TensorType::UINT32:
      return ElementType::kUint32;
    case schema::TensorType::FLOAT16:
      return ElementType::kFloat16;
    case schema::TensorType::BFLOAT16:
      return ElementType::kBfloat16;
    default:
      const std::string name = schema::EnumNameTensorType(type);
      refuse("unsupported type {}", name.empty() ? std::to_string(static_cast<int>(type)) : name);
  }
}

Quantization quantization_of(const schema::Quantization* stored, ElementType type) {
  // Converters leave scales on float tensors, and a scale of zero on plain integers.
  if (stored == nullptr || is_float(type)) return {};
  require(stored->scheme() == 0, "only affine quantization is supported");
  Quantization quantization{to_vector(stored->scales()), {}, stored->axis()};
  if (quantization.scales.empty() || quantization.scales == std::vector{0.0F}) return {};
  for (const std::int64_t zero_point : to_vector(stored->zero_points())) {
    require(saturate(zero_point) == zero_point, "zero point {} is past 32 bits", zero_point);
    quantization.zero_points.push_back(saturate(zero_point));
  }
  return quantization;
}

Tensor unpacked_int4(const Shape& shape, const SharedBytes& bytes) {
  const std::size_t size = packed_size(ElementType::kInt4, shape);
  require(bytes.size() == size, "{} bytes, but int4 {} takes {}", bytes.size(), to_string(shape),
          size);
  return unpack_elements(ElementType::kInt4, shape, bytes);
}

}  // namespace

Integers to_integers(const flatbuffers::Vector<std::int32_t>* stored) {
  const std::vector<std::int32_t> values = to_vector(stored);
  return {values.begin(), values.end()};
}

ModelFile::ModelFile(SharedBytes bytes)
    : bytes_(std::move(bytes)),
      model_(verified(bytes_.span())),
      graph_(&at(model_->subgraphs(), 0, "subgraph")) {}

ModelFile ModelFile::subgraph(std::int64_t index) const {
  ModelFile other = *this;
  other.graph_ = &at(model_->subgraphs(), index, "subgraph");
  return other;
}

std::vector<const schema::Operator*> ModelFile::operators() const {
  if (graph_->operators() == nullptr) return {};
  return {graph_->operators()->begin(), graph_->operators()->end()};
}

std::string ModelFile::name_of(const schema::Operator& op) const {
  const auto& entry = at(model_->operator_codes(), op.opcode_index(), "operator code");
  // Circle's own operators count down from -2.
  const schema::BuiltinOperator old{entry.short_code()};
  const auto code = entry.short_code() < 0 ? old : std::max(entry.code(), old);
  const std::string name = schema::EnumNameBuiltinOperator(code);
  if (code == schema::BuiltinOperator::CUSTOM) {
    return name + " " + flatbuffers::GetString(entry.custom_code());
  }
  return name.empty() ? fmt::format("builtin {}", static_cast<int>(code)) : name;
}

const schema::Tensor& ModelFile::tensor(Index index) const {
  return at(graph_->tensors(), index, "tensor");
}

std::string ModelFile::tensor_name(Index index) const {
  const std::string name = flatbuffers::GetString(tensor(index).name());
  return name.empty() ? fmt::format("tensor_{}", index) : name;
}

TensorInfo ModelFile::info(Index index) const {
  const schema::Tensor& stored = tensor(index);
  const std::string name = tensor_name(index);
  return within(fmt::format("tensor \"{}\"", name), [&] {
    require(stored.sparsity() == nullptr, "sparse tensors are not supported");
    const ElementType type = element_type(stored.type());
    return TensorInfo{name, type, to_integers(stored.shape()),
                      quantization_of(stored.quantization(), type)};
  });
}

bool ModelFile::has_fixed_shape(Index index) const {
  // An unknown shape is stored as a scalar's is.
  return flatbuffers::VectorLength(tensor(index).shape()) > 0 &&
         std::ranges::count(to_vector(tensor(index).shape_signature()), -1) == 0;
}

SharedBytes ModelFile::data_of(const schema::Tensor& stored) const {
  if (stored.buffer() == 0) return {};
  const schema::Buffer& buffer = at(model_->buffers(), stored.buffer(), "buffer");
  if (buffer.offset() > 1) return bytes_.slice(buffer.offset(), buffer.size());
  if (buffer.data() == nullptr) return {};
  const auto* start = reinterpret_cast<const std::byte*>(buffer.data()->data());
  return bytes_.slice(start - bytes_.span().data(), buffer.data()->size());
}

std::optional<Tensor> ModelFile::constant(Index index) const {
  const TensorInfo about = info(index);
  return within(fmt::format("tensor \"{}\"", about.name), [&]() -> std::optional<Tensor> {
    const SharedBytes data = data_of(tensor(index));
    if (data.size() == 0) return std::nullopt;
    if (about.type == ElementType::kInt4) return unpacked_int4(about.shape, data);
    return Tensor(about.type, about.shape, data);
  });
}

}  // namespace mlasim::tflite
