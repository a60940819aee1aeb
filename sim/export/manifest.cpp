#include "sim/export/manifest.hpp"

#include <boost/json/parse.hpp>
#include <ostream>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/staged_file.hpp"
#include "kernels/core/text.hpp"
#include "sim/report/json.hpp"
#include "sim/report/text.hpp"

namespace mlasim::stimulus {
namespace {

constexpr auto kFormat = "mlasim-export";

json::value to_json(const StreamEntry& stream) {
  return json::object{
      {"core", stream.core}, {"files", stream.stem}, {"instructions", stream.instructions}};
}

json::value to_json(const LayerEntry& layer) {
  json::object object{{"index", layer.index}, {"name", layer.name}, {"op", layer.op}};
  if (!layer.rounding.empty()) object["rounding"] = layer.rounding;
  if (!layer.folder.empty()) object["folder"] = layer.folder;
  return object;
}

json::value to_json(const Placement::Loop& loop) {
  return json::object{
      {"axis", loop.axis}, {"step", loop.step}, {"extent", loop.extent}, {"stride", loop.stride}};
}

template <class T>
json::array list_of(const std::vector<T>& items);

json::value to_json(const PlacedTensor& tensor) {
  const Placement& placement = tensor.placement;
  return json::object{{"role", tensor.role},
                      {"name", tensor.name},
                      {"type", name_of(tensor.type)},
                      {"shape", array_of(tensor.shape)},
                      {"scales", array_of(tensor.quantization.scales)},
                      {"zero_points", array_of(tensor.quantization.zero_points)},
                      {"base", placement.base},
                      {"bytes", placement.bytes},
                      {"element_bits", placement.element_bits},
                      {"word_bytes", placement.word.bytes},
                      {"byte_order", name_of(placement.word.order)},
                      {"loops", list_of(placement.loops)}};
}

template <class T>
json::array list_of(const std::vector<T>& items) {
  json::array list;
  for (const T& item : items) list.push_back(to_json(item));
  return list;
}

/// A member of a manifest that is being read, which refuses by its key.
class Member {
 public:
  Member(const json::value& value, std::string_view key) : value_(&value), key_(key) {}

  const json::value* find(std::string_view key) const {
    return value_->is_object() ? value_->get_object().if_contains(key) : nullptr;
  }
  Member operator[](std::string_view key) const {
    require(find(key) != nullptr, "\"{}\" is missing", key);
    return {*find(key), key};
  }
  std::string text() const {
    require(value_->is_string(), "\"{}\" must be a string", key_);
    return {value_->get_string().begin(), value_->get_string().end()};
  }
  std::int64_t integer(std::int64_t min, std::int64_t max) const {
    require(value_->is_int64() && value_->get_int64() >= min && value_->get_int64() <= max,
            "\"{}\" must be a whole number from {} to {}", key_, min, max);
    return value_->get_int64();
  }
  std::vector<Member> items() const {
    require(value_->is_array(), "\"{}\" must be a list", key_);
    std::vector<Member> all;
    for (const json::value& item : value_->get_array()) all.emplace_back(item, key_);
    return all;
  }

 private:
  const json::value* value_;
  std::string_view key_;
};

constexpr std::int64_t kFar = std::int64_t{1} << 62;

Placement placement_from(const Member& tensor, const Shape& shape) {
  constexpr std::int64_t kMaxBytes = std::int64_t{1} << 34;
  Placement placement{tensor["base"].integer(0, kFar),
                      tensor["bytes"].integer(1, kMaxBytes),
                      static_cast<int>(tensor["element_bits"].integer(1, 64)),
                      {static_cast<int>(tensor["word_bytes"].integer(1, kMaxWordBytes)),
                       from_name<ByteOrder>("byte_order", tensor["byte_order"].text())}};
  std::int64_t room = placement.bytes - placement.element_bytes();
  for (const Member& loop : tensor["loops"].items()) {
    const std::int64_t extent = loop["extent"].integer(1, kMaxElements);
    const std::int64_t stride = loop["stride"].integer(0, extent > 1 ? room / (extent - 1) : kFar);
    placement.loops.push_back({loop["axis"].integer(-1, std::ssize(shape) - 1),
                               loop["step"].integer(1, kMaxElements), extent, stride});
    room -= (extent - 1) * stride;
  }
  require(room >= 0, "\"bytes\" is less than an element");
  return placement;
}

PlacedTensor tensor_from(const Member& entry) {
  PlacedTensor tensor{{entry["name"].text(), from_name<ElementType>("type", entry["type"].text())},
                      entry["role"].text()};
  require(tensor.role == file_stem(tensor.role), "\"{}\" is no role", tensor.role);
  for (const Member& extent : entry["shape"].items()) {
    tensor.shape.push_back(extent.integer(1, kMaxElements));
  }
  validate(tensor.shape);
  tensor.placement = placement_from(entry, tensor.shape);
  return tensor;
}

Manifest manifest_from(const Member& root) {
  require(root.find("format") != nullptr && root["format"].text() == kFormat,
          "is not a manifest that mlasim export wrote");
  const std::int64_t version = root["schema_version"].integer(1, kFar);
  require(version <= kSchemaVersion, "has version {}, but this mlasim reads version {}", version,
          kSchemaVersion);

  Manifest manifest{from_name<Manifest::Kind>("kind", root["kind"].text())};
  for (const Member& stream : root["streams"].items()) {
    manifest.streams.push_back(
        {stream["core"].text(), stream["files"].text(), stream["instructions"].integer(0, kFar)});
  }
  for (const Member& layer : root["layers"].items()) {
    const auto optional = [&](auto key) { return layer.find(key) ? layer[key].text() : ""; };
    manifest.layers.push_back({layer["index"].integer(0, kFar), layer["name"].text(),
                               layer["op"].text(), optional("rounding"), optional("folder")});
  }
  const json::value* parameters = root.find("parameters");
  require(parameters != nullptr && parameters->is_object(), "\"parameters\" is missing");
  for (const auto& [name, value] : parameters->get_object()) {
    manifest.parameters.push_back({name, Member(value, name).integer(-kFar, kFar)});
  }
  for (const Member& tensor : root["tensors"].items()) {
    manifest.tensors.push_back(tensor_from(tensor));
  }
  return manifest;
}

}  // namespace

void replace_export(const std::filesystem::path& folder, const std::function<void()>& write) {
  write_together([&] {
    write();
    std::error_code ignored;  // If it stays, it cannot be replaced either, which is refused then.
    std::filesystem::remove(folder / kManifestFile, ignored);
  });
}

void save_manifest(const Manifest& manifest, const RunSetup& setup,
                   const std::filesystem::path& folder) {
  json::object parameters;
  std::string plusargs;
  for (const auto& [name, value] : manifest.parameters) {
    parameters[name] = value;
    plusargs += fmt::format("+{}={}\n", name, value);
  }
  if (!plusargs.empty()) {
    write_file(folder / "plusargs.txt", [&](std::ostream& out) { out << plusargs; });
  }

  const bool of_program = manifest.kind == Manifest::Kind::kProgram;
  const json::object members{
      {"format", kFormat},
      {"kind", name_of(manifest.kind)},
      {"network", setup.network},
      {"machine", or_null(of_program ? std::optional(setup.machine.name) : std::nullopt)},
      {"arithmetic", or_null(setup.arithmetic)},
      {"seed", or_null(setup.seed)},
      {"streams", list_of(manifest.streams)},
      {"layers", list_of(manifest.layers)},
      {"parameters", parameters},
      {"tensors", list_of(manifest.tensors)}};
  write_file(folder / kManifestFile, [&](std::ostream& out) { out << json_document(members); });
}

Manifest load_manifest(const std::filesystem::path& file) {
  const std::string text = read_text(file);
  return within(file.string(), [&] {
    json::error_code error;
    const json::value root = json::parse(without_byte_order_mark(text), error);
    require(!error, "is not JSON: {}", error.message());
    return manifest_from({root, "the manifest"});
  });
}

}  // namespace mlasim::stimulus
