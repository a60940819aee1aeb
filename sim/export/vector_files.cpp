#include "sim/export/vector_files.hpp"

#include "kernels/core/error.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/export/layer_vectors.hpp"
#include "sim/import/npy.hpp"

namespace mlasim::stimulus {
namespace {

LayerEntry entry_of(const Graph& graph, std::size_t index) {
  const Node& node = graph.nodes()[index];
  const std::string op(node.op->name);
  return {static_cast<std::int64_t>(index),
          node.outputs.empty() ? op : graph.tensor(node.outputs.front()).name, op};
}

Manifest save_layer(const Graph& graph, std::span<const Tensor> values, std::size_t index,
                    const Layout& layout, const RunSetup& setup,
                    const std::filesystem::path& folder) {
  const LayerVectors layer = vectors_of(graph, graph.nodes()[index], values);
  Manifest manifest{.kind = Manifest::Kind::kLayer,
                    .layers = {entry_of(graph, index)},
                    .parameters = layer.parameters};
  manifest.layers.front().rounding = layer.rounding;

  // Nothing is written until the layout is known to suit every tensor.
  std::vector<MemoryImage> images;
  for (const Vector& vector : layer.vectors) {
    within(fmt::format("layer {}, {}", index, vector.role), [&] {
      const auto [placement, fill] = layout.choose_for(vector);
      images.emplace_back(placement.base, place(vector.value, placement, fill));
      const TensorInfo& info = vector;
      manifest.tensors.push_back({info, vector.role, placement});
      manifest.parameters.push_back({vector.role + "_base", placement.base});
      manifest.parameters.push_back({vector.role + "_bytes", placement.bytes});
    });
  }
  for (std::size_t i = 0; i < images.size(); ++i) {
    const PlacedTensor& tensor = manifest.tensors[i];
    images[i].save(folder / tensor.role, tensor.placement.word, tensor.placement.base);
    save_npy(layer.vectors[i].value, folder / (tensor.role + ".npy"));
  }
  save_manifest(manifest, setup, folder);
  return manifest;
}

Manifest save_layers(const Graph& graph, std::span<const Tensor> values, const Layout& layout,
                     const RunSetup& setup, const std::filesystem::path& folder) {
  Manifest all{.kind = Manifest::Kind::kLayers};
  for (std::size_t i = 0; i < graph.nodes().size(); ++i) {
    LayerEntry& entry = all.layers.emplace_back(entry_of(graph, i));
    entry.folder = fmt::format("layer_{}", i);
    save_layer(graph, values, i, layout, setup, folder / entry.folder);
  }
  save_manifest(all, setup, folder);
  return all;
}

}  // namespace

std::size_t find_layer(const Graph& graph, const std::string& name_or_number) {
  const std::size_t count = graph.nodes().size();
  std::vector<std::size_t> named;
  for (std::size_t i = 0; i < count; ++i) {
    if (entry_of(graph, i).name == name_or_number) named.push_back(i);
  }
  if (named.size() == 1) return named.front();
  for (std::size_t i = 0; i < count; ++i) {
    if (std::to_string(i) == name_or_number) return i;
  }
  require(named.empty(), "{} layers are called \"{}\"; give a number", named.size(),
          name_or_number);
  refuse(
      "there is no layer \"{}\"; the network's {} are numbered from 0, and "
      "'mlasim run MODEL --mode golden' lists them",
      name_or_number, count);
}

Manifest save_vectors(const Graph& graph, std::span<const Tensor> inputs,
                      std::optional<std::size_t> layer, const Layout& layout, const RunSetup& setup,
                      const std::filesystem::path& folder) {
  const std::vector<Tensor> values = golden::interpret(graph, inputs);
  Manifest manifest;
  replace_export(folder, [&] {
    manifest = layer ? save_layer(graph, values, *layer, layout, setup, folder)
                     : save_layers(graph, values, layout, setup, folder);
  });
  return manifest;
}

}  // namespace mlasim::stimulus
