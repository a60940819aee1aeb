// Reads a .tosa file.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/packed.hpp"
#include "sim/import/running_order.hpp"
#include "sim/import/tosa/description.hpp"
#include "sim/import/tosa/import.hpp"
#include "tosa/schema_generated.h"

namespace mlasim::tosa {
namespace {

using enum ElementType;
using flatbuffers::GetString;
using Bytes = flatbuffers::Vector<std::uint8_t>;
using Names = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

template <class T>
std::vector<const T*> all_of(const flatbuffers::Vector<flatbuffers::Offset<T>>* stored) {
  if (stored == nullptr) return {};
  return {stored->begin(), stored->end()};
}

Shape list_of(const flatbuffers::Vector<std::int32_t>* stored) {
  if (stored == nullptr) return {};
  return {stored->begin(), stored->end()};
}

std::span<const std::byte> bytes_of(const Bytes* stored) {
  if (stored == nullptr) return {};
  return std::as_bytes(std::span(stored->data(), stored->size()));
}

const schema::Model& verified(std::span<const std::byte> bytes) {
  constexpr std::size_t kHeaderSize = 8;
  require(bytes.size() >= kHeaderSize && schema::ModelBufferHasIdentifier(bytes.data()),
          "not a TOSA flatbuffer: it lacks the identifier {}", schema::ModelIdentifier());
  const auto verifier = [&] {
    return flatbuffers::Verifier(
        reinterpret_cast<const std::uint8_t*>(bytes.data()),
        std::min<std::size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  };
  const char* corrupt = "the TOSA flatbuffer is cut short or corrupt";
  require(verifier().VerifyBuffer<schema::Heading>(), "{}", corrupt);
  const schema::Version& version = *flatbuffers::GetRoot<schema::Heading>(bytes.data())->version();
  require(version.major_number() == 1,
          "the file is of TOSA {}.{}.{}, but only the layout of versions 1.x is read",
          version.major_number(), version.minor_number(), version.patch_number());
  require(verifier().VerifyBuffer<schema::Model>(), "{}", corrupt);
  return *schema::GetModel(bytes.data());
}

ElementType element_type(schema::Type type) {
  // In the order of schema::Type, after UNKNOWN.
  static constexpr std::array kTypes = {
      kBool,       kInt4,       kInt8,       kInt16,      kInt32,      kInt48,
      kFloat32,    kFloat16,    kBfloat16,   kInt64,      kFloat8E4M3, kFloat8E5M2,
      kFloat6E2M3, kFloat6E3M2, kFloat4E2M1, kFloat8E8M0, kInt64,      kMxInt8};
  const auto number = static_cast<std::size_t>(type);
  require(number >= 1 && number <= kTypes.size(), "there is no type number {}", number);
  return kTypes[number - 1];
}

Tensor unpacked(ElementType type, const Shape& shape, const SharedBytes& data) {
  constexpr std::size_t kMostPadding = 7;
  const std::size_t size = packed_size(type, shape);
  require(data.size() >= size && data.size() <= size + kMostPadding, "{} bytes, but {} {} takes {}",
          data.size(), name_of(type), to_string(shape), size);
  return unpack_elements(type, shape, data);
}

template <class Settings>
Attributes with_nan_mode(const Settings& settings, Attributes attributes = {}) {
  if (settings.nan_mode() != schema::NanMode::UNKNOWN) {
    attributes["nan_mode"] = std::string(schema::EnumNameNanMode(settings.nan_mode()));
  }
  return attributes;
}

Attribute accumulator(schema::Type type) { return std::string(name_of(element_type(type))); }

/// Those of convolutions and pools. Nothing for any other operator.
Attributes window_attributes(const schema::Operator& op) {
  using enum schema::Settings;
  if (const auto* pool = op.settings_as_AvgPool2d()) {
    return {{"kernel", list_of(pool->kernel())},
            {"stride", list_of(pool->stride())},
            {"pad", list_of(pool->pad())},
            {"acc_type", accumulator(pool->acc_type())}};
  }
  if (const auto* pool = op.settings_as_MaxPool2d()) {
    return with_nan_mode(*pool, {{"kernel", list_of(pool->kernel())},
                                 {"stride", list_of(pool->stride())},
                                 {"pad", list_of(pool->pad())}});
  }
  if (const auto* spread = op.settings_as_TransposeConv2d()) {
    return {{"out_pad", list_of(spread->out_pad())},
            {"stride", list_of(spread->stride())},
            {"local_bound", spread->local_bound()},
            {"acc_type", accumulator(spread->acc_type())}};
  }
  const schema::Settings kind = op.settings_type();
  if (kind != Conv2d && kind != Conv3d && kind != DepthwiseConv2d) return {};
  const auto& convolution = *static_cast<const schema::Convolution*>(op.settings());
  return {{"pad", list_of(convolution.pad())},
          {"stride", list_of(convolution.stride())},
          {"dilation", list_of(convolution.dilation())},
          {"local_bound", convolution.local_bound()},
          {"acc_type", accumulator(convolution.acc_type())}};
}

Attributes rescale_attributes(const schema::Scaling& scaling) {
  return {{"scale32", scaling.scale32()},
          {"rounding_mode", std::string(schema::EnumNameRoundingMode(scaling.rounding_mode()))},
          {"per_channel", scaling.per_channel()},
          {"input_unsigned", scaling.input_unsigned()},
          {"output_unsigned", scaling.output_unsigned()}};
}

Attributes clamp_attributes(const schema::Bounds& bounds, ElementType type) {
  const auto number = [&](const Bytes* stored) {
    const std::span bytes = bytes_of(stored);
    const SharedBytes data(std::vector(bytes.begin(), bytes.end()));
    return within("a bound", [&] { return unpacked(type, {}, data).reals().front(); });
  };
  return with_nan_mode(
      bounds, {{"min_val", number(bounds.min_val())}, {"max_val", number(bounds.max_val())}});
}

Attributes custom_attributes(const schema::Callee& callee) {
  const std::span text = bytes_of(callee.implementation_attrs());
  return {{"operator_name", GetString(callee.operator_name())},
          {"domain_name", GetString(callee.domain_name())},
          {"implementation_attrs", std::string(as_text(text))}};
}

/// `type` is that of the first operand.
Attributes attributes_of(const schema::Operator& op, ElementType type) {
  const void* stored = op.settings();
  if (stored == nullptr) return {};
  switch (op.settings_type()) {
    using enum schema::Settings;
    case ArgMax:
    case ReduceMax:
    case ReduceMin: {
      const auto& extreme = *static_cast<const schema::Extreme*>(stored);
      return with_nan_mode(extreme, {{"axis", std::int64_t{extreme.axis()}}});
    }
    case ReduceAll:
    case ReduceAny:
    case ReduceProduct:
    case ReduceSum:
    case Concat:
    case Reverse:
      return {{"axis", std::int64_t{static_cast<const schema::Axis*>(stored)->axis()}}};
    case Maximum:
    case Minimum:
      return with_nan_mode(*static_cast<const schema::Nans*>(stored));
    case MatMulTBlockScaled:
    case CastFromBlockScaled:
    case CastToBlockScaled:
      return {
          {"block_size", fmt::format("BLOCK_SIZE_{}",
                                     static_cast<const schema::Blocking*>(stored)->block_size())}};
    case FFT2d:
      return {{"inverse", op.settings_as_FFT2d()->inverse()}};
    case ArithmeticRightShift:
      return {{"round", op.settings_as_ArithmeticRightShift()->round()}};
    case Transpose:
      return {{"perms", list_of(op.settings_as_Transpose()->perms())}};
    case Resize:
      return {{"mode", std::string(schema::EnumNameResizeMode(op.settings_as_Resize()->mode()))}};
    case Cast:
      return {{"input_unsigned", op.settings_as_Cast()->input_unsigned()}};
    case Clamp:
      return clamp_attributes(*op.settings_as_Clamp(), type);
    case Rescale:
      return rescale_attributes(*op.settings_as_Rescale());
    case Custom:
      return custom_attributes(*op.settings_as_Custom());
    default:
      return window_attributes(op);
  }
}

std::string operator_name(const schema::Operator& op) {
  if (op.op() == schema::Op::IDENTITY) {
    if (op.settings_type() == schema::Settings::VariableRead) return "tosa.variable_read";
    if (op.settings_type() == schema::Settings::VariableWrite) return "tosa.variable_write";
  }
  const std::string name = schema::EnumNameOp(op.op());
  require(!name.empty(), "there is no operator number {}", static_cast<std::uint32_t>(op.op()));
  return "tosa." + lower_case(name);
}

/// A file may list operators in any order. Each is put as early in it as its operands allow.
std::vector<Operation> in_running_order(std::vector<Operation> operations,
                                        const std::vector<Value>& values) {
  std::map<ValueId, std::size_t> writers;
  for (std::size_t i = 0; i < operations.size(); ++i) {
    for (const ValueId id : operations[i].results) {
      if (!values[id].is_variable && !values[id].data) writers.emplace(id, i);
    }
  }
  std::vector<std::vector<std::size_t>> needs(operations.size());
  for (std::size_t i = 0; i < operations.size(); ++i) {
    for (const ValueId id : operations[i].operands) {
      if (writers.contains(id)) needs[i].push_back(writers[id]);
    }
  }
  std::vector<Operation> ordered;
  for (const std::size_t i : running_order(needs)) ordered.push_back(std::move(operations[i]));
  require(ordered.size() == operations.size(), "some operators depend on their own results");
  return ordered;
}

class Reader {
 public:
  explicit Reader(const SharedBytes& file) : file_(file) {}

  Description read() && {
    std::vector<const schema::Block*> blocks;
    for (const schema::Region* region : all_of(verified(file_.span()).regions())) {
      // An operator names a block, or the region that the block is the first of.
      const std::vector<const schema::Block*> own = all_of(region->blocks());
      if (!own.empty()) block_ids_.emplace(GetString(region->name()), blocks.size());
      for (const schema::Block* block : own) {
        block_ids_.emplace(GetString(block->name()), blocks.size());
        blocks.push_back(block);
      }
    }
    require(!blocks.empty(), "the file has no blocks of operators");
    if (block_ids_.contains("main")) model_.entry = block_ids_["main"];
    std::vector<Scope> scopes;
    for (const schema::Block* block : blocks) scopes.push_back(declare(*block));
    for (const Scope& scope : scopes) {
      for (const auto& [name, id] : scope) ++declarations_[name];
      everywhere_.insert(scope.begin(), scope.end());
    }
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      model_.blocks.push_back(read_block(*blocks[i], scopes[i]));
    }
    return std::move(model_);
  }

 private:
  using Scope = std::map<std::string, ValueId>;

  SharedBytes shared(const Bytes* stored) const {
    const std::span bytes = bytes_of(stored);
    if (bytes.empty()) return {};
    return file_.slice(bytes.data() - file_.span().data(), bytes.size());
  }

  Value value_of(const schema::Tensor& stored) const {
    require(stored.scale_type() == schema::Type::UNKNOWN,
            "a type with its own block scales is not supported; give the scales as a tensor");
    Value value{.name = GetString(stored.name()),
                .type = element_type(stored.type()),
                .is_shape = stored.type() == schema::Type::SHAPE,
                .is_variable = stored.variable()};
    if (!stored.is_unranked()) value.shape = list_of(stored.shape());
    const SharedBytes data =
        stored.offset() > 1 ? file_.slice(stored.offset(), stored.size()) : shared(stored.data());
    if (data.size() > 0) value.data = unpacked(value.type, list_of(stored.shape()), data);
    return value;
  }

  Value value_of(const schema::Extents& stored) const {
    Value value{GetString(stored.name()), kInt64, Shape{stored.rank()}, true};
    const SharedBytes data = shared(stored.data());
    if (data.size() > 0 && stored.rank() > 0) value.data = unpacked(kInt64, *value.shape, data);
    return value;
  }

  ValueId add(Value value) {
    model_.values.push_back(std::move(value));
    return model_.values.size() - 1;
  }

  /// Blocks share a variable by its own name, whatever each calls its tensor.
  ValueId add_variable(Value value, const std::string& name) {
    const std::string tensor = value.name;
    if (!name.empty()) value.name = name;
    if (!variables_.contains(value.name)) variables_[value.name] = add(value);
    const ValueId id = variables_[value.name];
    Value& known = model_.values[id];
    require(known.type == value.type && known.shape == value.shape,
            "the variable \"{}\" is declared in two ways", value.name);
    if (!known.data) known.data = value.data;
    variable_tensors_.emplace(tensor, id);
    return id;
  }

  Scope declare(const schema::Block& block) {
    Scope scope;
    const auto enter = [&](const std::string& name, auto make) {
      within(fmt::format("tensor \"{}\"", name),
             [&] { require(scope.emplace(name, make()).second, "it is declared twice"); });
    };
    for (const schema::Tensor* stored : all_of(block.tensors())) {
      enter(GetString(stored->name()), [&] {
        return stored->variable()
                   ? add_variable(value_of(*stored), GetString(stored->variable_name()))
                   : add(value_of(*stored));
      });
    }
    for (const schema::Extents* stored : all_of(block.shapes())) {
      enter(GetString(stored->name()), [&] { return add(value_of(*stored)); });
    }
    return scope;
  }

  std::vector<ValueId> ids_of(const Names* names, const Scope& scope) const {
    std::vector<ValueId> ids;
    for (const flatbuffers::String* stored : all_of(names)) {
      const std::string name = stored->str();
      const Scope& near = scope.contains(name) ? scope : variable_tensors_;
      require(everywhere_.contains(name), "there is no tensor \"{}\"", name);
      // A block may use a tensor of one around it, which the builder checks.
      require(near.contains(name) || declarations_.at(name) == 1,
              "the tensor \"{}\" is not this block's, and several others have one so named", name);
      ids.push_back((near.contains(name) ? near : everywhere_).at(name));
    }
    return ids;
  }

  std::vector<BlockId> blocks_of(const schema::Operator& op) const {
    if (op.op() != schema::Op::COND_IF && op.op() != schema::Op::WHILE_LOOP) return {};
    const schema::Blocks* names =
        op.op() == schema::Op::COND_IF ? op.settings_as_CondIf() : op.settings_as_WhileLoop();
    require(names != nullptr, "it names no blocks");
    std::vector<BlockId> ids;
    for (const std::string& name : {GetString(names->first()), GetString(names->second())}) {
      require(block_ids_.contains(name), "there is no block \"{}\"", name);
      ids.push_back(block_ids_.at(name));
    }
    return ids;
  }

  Block read_block(const schema::Block& stored, const Scope& scope) const {
    std::vector<Operation> operations;
    std::size_t position = 0;
    for (const schema::Operator* op : all_of(stored.operators())) {
      Operation operation{.place = fmt::format("operator {}", position++)};
      operation.name = within(operation.place, [&] { return operator_name(*op); });
      // The tensor has already declared it.
      if (op->op() == schema::Op::VARIABLE) continue;
      within(fmt::format("{} ({})", operation.place, operation.name), [&] {
        operation.operands = ids_of(op->inputs(), scope);
        operation.results = ids_of(op->outputs(), scope);
        operation.blocks = blocks_of(*op);
        operation.attributes = attributes_of(
            *op, operation.operands.empty() ? kInt8 : model_.values[operation.operands[0]].type);
      });
      operations.push_back(std::move(operation));
    }
    return {ids_of(stored.inputs(), scope), in_running_order(std::move(operations), model_.values),
            ids_of(stored.outputs(), scope)};
  }

  const SharedBytes& file_;
  Description model_;
  std::map<std::string, BlockId> block_ids_;
  Scope variables_;
  Scope variable_tensors_;
  Scope everywhere_;
  std::map<std::string, int> declarations_;
};

}  // namespace

Graph import_flatbuffer(const SharedBytes& file, const ShapeHints& hints) {
  return build_graph(Reader(file).read(), hints);
}

}  // namespace mlasim::tosa
