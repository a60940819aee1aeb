#include "sim/import/onnx/model_file.hpp"

#define ONNX_ML 1
#define ONNX_NAMESPACE onnx
#include <fmt/format.h>
#include <google/protobuf/stubs/logging.h>
#include <onnx/onnx_pb.h>

#include <cstring>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/named_file.hpp"
#include "kernels/core/text.hpp"
#include "kernels/graph/operators/onnx/geometry.hpp"
#include "sim/import/packed.hpp"
#include "sim/import/running_order.hpp"

namespace mlasim::onnx {
namespace {

namespace fs = std::filesystem;
using ::onnx::AttributeProto;
using ::onnx::TensorProto;
using operators::onnx::type_numbered;

// Fields that are newer than the library.
constexpr int kNodeOverload = 8;
constexpr int kFunctionDefaults = 11;
constexpr int kFunctionOverload = 13;

std::vector<std::string> newer_field(const google::protobuf::UnknownFieldSet& fields, int number) {
  std::vector<std::string> values;
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField& field = fields.field(i);
    if (field.number() != number) continue;
    if (field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      values.push_back(field.length_delimited());
    }
  }
  return values;
}

std::string newer_text(const google::protobuf::UnknownFieldSet& fields, int number) {
  const std::vector<std::string> values = newer_field(fields, number);
  return values.empty() ? "" : values.back();
}

std::string domain_of(const std::string& written) { return written == "ai.onnx" ? "" : written; }

std::int64_t opset_of(const auto& imports, std::int64_t fallback) {
  for (const auto& entry : imports) {
    if (domain_of(entry.domain()).empty()) return entry.version();
  }
  return fallback;
}

Tensor unpacked(ElementType type, const Shape& shape, const SharedBytes& bytes) {
  require(bytes.size() == packed_size(type, shape), "{} bytes do not hold {} {}", bytes.size(),
          name_of(type), to_string(shape));
  return unpack_elements(type, shape, bytes);
}

/// The low `size` bytes of each of `values`.
SharedBytes low_bytes(const auto& values, std::size_t size) {
  std::vector<std::byte> bytes(values.size() * size);
  for (int i = 0; i < values.size(); ++i) std::memcpy(&bytes[i * size], &values[i], size);
  return SharedBytes(std::move(bytes));
}

SharedBytes listed_bytes(const TensorProto& proto, ElementType type) {
  if (type == ElementType::kFloat32) return low_bytes(proto.float_data(), size_of(type));
  if (type == ElementType::kFloat64) return low_bytes(proto.double_data(), size_of(type));
  if (type == ElementType::kInt64) return low_bytes(proto.int64_data(), size_of(type));
  if (type == ElementType::kUint32) return low_bytes(proto.uint64_data(), size_of(type));
  return low_bytes(proto.int32_data(), size_of(type));
}

std::size_t count_in(const std::string& key, const std::string& text) {
  const auto count = to_number<std::size_t>(text);
  if (!count) refuse("{} '{}' is no count", key, text);
  return *count;
}

Port port_of(const ::onnx::ValueInfoProto& proto) {
  require(proto.type().has_tensor_type(), "it is no tensor");
  const auto& tensor = proto.type().tensor_type();
  Port port{proto.name(), type_numbered(tensor.elem_type())};
  if (!tensor.has_shape()) return port;
  port.shape.emplace();
  for (const auto& dimension : tensor.shape().dim()) {
    // Some exporters write -1 or "?" for an open extent.
    Dimension& made = port.shape->emplace_back();
    if (dimension.has_dim_value() && dimension.dim_value() >= 0) {
      made.extent = dimension.dim_value();
    }
    if (dimension.dim_param() != "?") made.name = dimension.dim_param();
  }
  return port;
}

std::set<std::string> names_read_by(const FileNode& node) {
  std::set<std::string> names(node.inputs.begin(), node.inputs.end());
  for (const auto& [name, inner] : node.attributes.graphs) {
    names.insert(inner->captures.begin(), inner->captures.end());
  }
  return names;
}

void find_captures(FileGraph& graph) {
  for (const FileNode& node : graph.nodes) graph.captures.merge(names_read_by(node));
  graph.captures.insert(graph.outputs.begin(), graph.outputs.end());
  graph.captures.erase("");
  for (const std::string& name : graph.inputs) graph.captures.erase(name);
  for (const auto& [name, array] : graph.initializers) graph.captures.erase(name);
  for (const FileNode& node : graph.nodes) {
    for (const std::string& name : node.outputs) graph.captures.erase(name);
  }
}

/// Puts each node after those that it reads, and otherwise keeps their order. ONNX asks for that,
/// but runtimes do not, and ONNX Runtime's float16 converter leaves its casts at the end.
void sort_nodes(std::vector<FileNode>& nodes) {
  std::map<std::string, std::size_t> makers;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].outputs) makers.emplace(name, i);
  }
  makers.erase("");
  std::vector<std::vector<std::size_t>> needs(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : names_read_by(nodes[i])) {
      if (makers.contains(name)) needs[i].push_back(makers[name]);
    }
  }
  std::vector<FileNode> sorted;
  std::vector<bool> placed(nodes.size());
  for (const std::size_t i : running_order(needs)) {
    sorted.push_back(std::move(nodes[i]));
    placed[i] = true;
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (placed[i]) continue;
    refuse("node {} ({} \"{}\") waits for nodes that read each other in a circle", i, nodes[i].op,
           nodes[i].name);
  }
  nodes = std::move(sorted);
}

/// Takes the weights out of the messages that it reads, so that they are not copied.
class Reader {
 public:
  explicit Reader(fs::path path) : path_(std::move(path)) {}

  FileGraph graph(::onnx::GraphProto& proto) {
    require(proto.sparse_initializer().empty(), "sparse initializers are not supported");
    FileGraph made;
    for (const auto& input : proto.input()) made.inputs.push_back(input.name());
    for (const auto& output : proto.output()) made.outputs.push_back(output.name());
    for (TensorProto& tensor : *proto.mutable_initializer()) {
      made.initializers[tensor.name()] =
          within(fmt::format("initializer \"{}\"", tensor.name()), [&] { return array(tensor); });
    }
    for (::onnx::NodeProto& inner : *proto.mutable_node()) made.nodes.push_back(node(inner));
    sort_nodes(made.nodes);
    find_captures(made);
    return made;
  }

  FileFunction function(::onnx::FunctionProto& proto, std::int64_t opset) {
    FileFunction made{.opset = opset_of(proto.opset_import(), opset)};
    made.body.inputs = {proto.input().begin(), proto.input().end()};
    made.body.outputs = {proto.output().begin(), proto.output().end()};
    for (::onnx::NodeProto& inner : *proto.mutable_node()) made.body.nodes.push_back(node(inner));
    for (const std::string& bytes : newer_field(proto.unknown_fields(), kFunctionDefaults)) {
      AttributeProto fallback;
      require(fallback.ParseFromString(bytes), "a function's default attribute is damaged");
      add_attribute(fallback, made.defaults);
    }
    return made;
  }

 private:
  SharedBytes external_file(const std::string& location) {
    if (const auto known = files_.find(location); known != files_.end()) return known->second;
    return files_[location] = map_file(named_file(path_, location));
  }

  SharedBytes external_bytes(const TensorProto& proto, std::size_t usual_length) {
    std::map<std::string, std::string> entries = {{"offset", "0"},
                                                  {"length", std::to_string(usual_length)}};
    for (const auto& entry : proto.external_data()) entries[entry.key()] = entry.value();
    const SharedBytes file = external_file(entries["location"]);
    const std::size_t offset = count_in("offset", entries["offset"]);
    const std::size_t length = count_in("length", entries["length"]);
    require(offset <= file.size() && length <= file.size() - offset,
            "{} bytes at {} pass the end of '{}', which has {}", length, offset,
            entries["location"], file.size());
    return file.slice(offset, length);
  }

  Array array(TensorProto& proto) {
    Array made{type_numbered(proto.data_type()), {proto.dims().begin(), proto.dims().end()}};
    Shape filled = made.shape;
    std::ranges::replace(filled, 0, 1);
    validate(filled);
    if (filled != made.shape) return made;
    if (proto.data_location() == TensorProto::EXTERNAL) {
      made.values = unpacked(made.type, made.shape,
                             external_bytes(proto, packed_size(made.type, made.shape)));
    } else if (proto.has_raw_data()) {
      const std::shared_ptr<const std::string> owner(proto.release_raw_data());
      made.values = unpacked(made.type, made.shape, {owner, std::as_bytes(std::span(*owner))});
    } else if (bits_of(made.type) == 6) {
      made.values = Tensor(made.type, made.shape, listed_bytes(proto, made.type));
    } else {
      made.values = unpacked(made.type, made.shape, listed_bytes(proto, made.type));
    }
    return made;
  }

  void add_attribute(AttributeProto& proto, FileAttributes& into) {
    const std::string& name = proto.name();
    switch (proto.type()) {
      case AttributeProto::INT:
        into.plain[name] = proto.i();
        break;
      case AttributeProto::FLOAT:
        into.plain[name] = double{proto.f()};
        break;
      case AttributeProto::STRING:
        into.plain[name] = proto.s();
        break;
      case AttributeProto::INTS:
        into.plain[name] = Shape(proto.ints().begin(), proto.ints().end());
        break;
      case AttributeProto::FLOATS:
        into.plain[name] = std::vector<double>(proto.floats().begin(), proto.floats().end());
        break;
      case AttributeProto::STRINGS:
        into.plain[name] = fmt::format("{}", fmt::join(proto.strings(), ","));
        break;
      case AttributeProto::TENSOR:
        into.arrays[name] = array(*proto.mutable_t());
        break;
      case AttributeProto::GRAPH:
        into.graphs[name] = std::make_shared<FileGraph>(graph(*proto.mutable_g()));
        break;
      default:
        refuse("attribute '{}' is of kind {}, which is not supported", name,
               AttributeProto::AttributeType_Name(proto.type()));
    }
  }

  FileNode node(::onnx::NodeProto& proto) {
    FileNode made{proto.name(),
                  proto.op_type(),
                  domain_of(proto.domain()),
                  newer_text(proto.unknown_fields(), kNodeOverload),
                  {proto.input().begin(), proto.input().end()},
                  {proto.output().begin(), proto.output().end()}};
    for (AttributeProto& attribute : *proto.mutable_attribute()) {
      if (attribute.ref_attr_name().empty()) {
        within(fmt::format("{} \"{}\"", made.op, made.name),
               [&] { add_attribute(attribute, made.attributes); });
      } else {
        made.references[attribute.name()] = attribute.ref_attr_name();
      }
    }
    return made;
  }

  fs::path path_;
  std::map<std::string, SharedBytes> files_;
};

}  // namespace

ModelFile read_model_file(const fs::path& path) {
  const SharedBytes bytes = map_file(path);
  ::onnx::ModelProto proto;
  const google::protobuf::LogSilencer quiet;
  require(bytes.size() <= std::numeric_limits<int>::max() &&
              proto.ParseFromArray(bytes.span().data(), static_cast<int>(bytes.size())) &&
              proto.has_graph(),
          "it is no ONNX model, or it is damaged");

  Reader reader(path);
  ModelFile file{.opset = opset_of(proto.opset_import(), 0),
                 .graph = reader.graph(*proto.mutable_graph())};
  for (const ::onnx::ValueInfoProto& input : proto.graph().input()) {
    if (file.graph.initializers.contains(input.name())) continue;
    file.ports.push_back(
        within(fmt::format("input \"{}\"", input.name()), [&] { return port_of(input); }));
  }
  for (::onnx::FunctionProto& function : *proto.mutable_functions()) {
    const std::string overload = newer_text(function.unknown_fields(), kFunctionOverload);
    file.functions[{domain_of(function.domain()), function.name(), overload}] =
        reader.function(function, file.opset);
  }
  return file;
}

}  // namespace mlasim::onnx
