#include "sim/import/language/safetensors.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/named_file.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/language/json_fields.hpp"

namespace mlasim::language {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxHeader = std::size_t{16} << 20;
constexpr std::array kTypeNames = {"BF16", "F16", "F32"};
constexpr std::array kTypes = {ElementType::kBfloat16, ElementType::kFloat16,
                               ElementType::kFloat32};

JsonFields bounded_json(const SharedBytes& text) {
  require(text.size() <= kMaxHeader, "{} bytes of JSON, but the limit is {}", text.size(),
          kMaxHeader);
  return JsonFields(as_text(text.span()));
}

struct Entry {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string name;
  ElementType type{};
  Shape shape;
};

Entry entry_of(const JsonFields& header, const std::string& name) {
  const JsonFields fields = header.object(name);
  const Shape offsets = fields.counts("data_offsets");
  require(offsets.size() == 2 && offsets[0] <= offsets[1],
          "its data_offsets are no beginning and end");
  return {static_cast<std::size_t>(offsets[0]), static_cast<std::size_t>(offsets[1]), name,
          kTypes.at(choose("dtype", fields.text("dtype"), kTypeNames)), fields.counts("shape")};
}

std::string tensor_label(std::string_view name) { return fmt::format("tensor \"{}\"", name); }

NamedTensors load_file(const fs::path& path) {
  const SharedBytes file = map_file(path);
  return within(path.string(), [&] { return parse_safetensors(file); });
}

NamedTensors load_shards(const fs::path& index) {
  const SharedBytes text = map_file(index);
  return within(index.string(), [&] {
    const JsonFields homes = bounded_json(text).object("weight_map");
    std::map<fs::path, NamedTensors> shards;
    NamedTensors all;
    for (const std::string& name : homes.keys()) {
      const fs::path path = named_file(index, homes.text(name));
      if (!shards.contains(path)) shards.emplace(path, load_file(path));
      require(all.insert(shards.at(path).extract(name)).inserted, "{} lacks {}", path.string(),
              tensor_label(name));
    }
    for (const auto& [path, others] : shards) {
      if (others.empty()) continue;
      refuse("it does not list {} in {}", tensor_label(others.begin()->first), path.string());
    }
    return all;
  });
}

}  // namespace

NamedTensors parse_safetensors(const SharedBytes& file) {
  require(!as_text(file.span()).starts_with("version https://git-lfs"),
          "it is a Git LFS pointer; 'git lfs pull' fetches the file");
  std::uint64_t length = 0;
  std::memcpy(&length, file.slice(0, sizeof length).span().data(), sizeof length);
  const JsonFields header =
      within("its header", [&] { return bounded_json(file.slice(sizeof length, length)); });
  const SharedBytes data = file.slice(sizeof length + length, file.size() - sizeof length - length);

  std::vector<Entry> entries;
  for (const std::string& name : header.keys()) {
    if (name == "__metadata__") continue;
    entries.push_back(within(tensor_label(name), [&] { return entry_of(header, name); }));
  }
  std::ranges::stable_sort(entries, {}, &Entry::begin);

  NamedTensors tensors;
  std::size_t covered = 0;
  for (const Entry& entry : entries) {
    within(tensor_label(entry.name), [&] {
      require(entry.begin == covered, "it begins at byte {} of the data, not at {}", entry.begin,
              covered);
      tensors.try_emplace(entry.name, entry.type, entry.shape,
                          data.slice(entry.begin, entry.end - entry.begin));
    });
    covered = entry.end;
  }
  require(covered == data.size(), "{} bytes follow the last tensor", data.size() - covered);
  return tensors;
}

std::optional<fs::path> find_safetensors(const fs::path& folder) {
  for (const char* name : {"model.safetensors", "model.safetensors.index.json"}) {
    std::error_code missing;  // A broken link counts as there, and is refused when it is read.
    if (fs::exists(fs::symlink_status(folder / name, missing))) return folder / name;
  }
  std::error_code unlisted;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unlisted)) {
    const std::string name = entry.path().filename();
    require(!name.ends_with(".safetensors") && !name.ends_with(".gguf") &&
                !name.starts_with("pytorch_model"),
            "{} lies beside it, but weights are read only from model.safetensors, or from the "
            "shards that model.safetensors.index.json names",
            name);
  }
  return std::nullopt;
}

NamedTensors load_safetensors(const fs::path& path) {
  return path.extension() == ".json" ? load_shards(path) : load_file(path);
}

}  // namespace mlasim::language
