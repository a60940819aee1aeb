#include "sim/import/scalesim/topology.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "kernels/core/error.hpp"
#include "kernels/core/rounding.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/scalesim/columns.hpp"
#include "sim/import/scalesim/csv.hpp"
#include "sim/import/workloads/seeded_network.hpp"

namespace mlasim::scalesim {
namespace {

using enum Column;
using workloads::LoneLayer;
using workloads::Sparsity;

constexpr std::size_t kMaxFileBytes = std::size_t{4} << 20;
constexpr std::size_t kMaxLayers = 10'000;
constexpr std::int64_t kMaxWeights = std::int64_t{4} << 30;

bool starts_with_digit(std::string_view cell) {
  return !cell.empty() && std::isdigit(static_cast<unsigned char>(cell.front())) != 0;
}

/// A spreadsheet may add decimals. Three of them could be thousands, so they are refused.
std::int64_t whole_number(std::string_view what, std::string_view cell) {
  require(!cell.empty(), "{} is missing", what);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
  const std::string_view rest(end, cell.end());
  const bool whole = rest.empty() || rest == ".0" || rest == ".00" || rest == ",0" || rest == ",00";
  require(error == std::errc{} && whole && number >= 1 && number <= kMaxElements,
          "{} is '{}', but must be a whole number from 1 to {}, in plain digits", what, cell,
          kMaxElements);
  return number;
}

Sparsity sparsity_of(std::string_view cell) {
  if (cell.empty()) return {};
  const std::size_t colon = cell.find(':');
  require(colon != std::string_view::npos, "Sparsity is '{}', but must be N:M, such as 2:4", cell);
  const Sparsity sparsity{whole_number("the N of Sparsity", cell.substr(0, colon)),
                          whole_number("the M of Sparsity", cell.substr(colon + 1))};
  require(sparsity.kept <= sparsity.of, "Sparsity is '{}', but N:M keeps N of every M", cell);
  return sparsity;
}

/// A matrix product is often written as a filter that is as wide as its input, on one channel. The
/// same bytes and sums are those of a filter on many channels, which fills an array.
void fold_whole_axes(LoneLayer& layer) {
  within("the weights", [&] { validate(layer.weights); });
  for (const std::size_t axis : {2, 1}) {
    if (layer.weights[axis] != layer.input[axis]) return;
    for (Shape* shape : {&layer.input, &layer.weights}) {
      shape->back() *= std::exchange((*shape)[axis], 1);
    }
  }
}

/// A row's cells by what they mean.
class Row {
 public:
  Row(const Layout& layout, std::span<const std::string> cells) : gemm_(layout.is_gemm()) {
    for (const auto& [column, position] : layout.positions) {
      if (position < cells.size()) cells_[column] = cells[position];
    }
    // SCALE-Sim takes a second stride, and then a sparsity, whether or not they have headings.
    for (std::size_t i = layout.width; i < cells.size(); ++i) {
      if (cells[i].empty()) continue;
      const bool ratio = cells[i].find(':') != std::string::npos;
      const bool follows_stride = !gemm_ && i == layout.positions.at(kStride) + 1;
      const bool taken = (ratio || follows_stride) &&
                         cells_.emplace(ratio ? kSparsity : kStrideWidth, cells[i]).second;
      require(taken, "'{}' in column {} is under no heading; a remark starts with #", cells[i],
              i + 1);
    }
  }

  LoneLayer layer(std::size_t index) const {
    LoneLayer layer = gemm_ ? gemm() : convolution();
    layer.name = text(kName).empty() ? fmt::format("layer{}", index) : text(kName);
    require(lower_case(layer.name) != "total",
            "'{}' looks like a sum of the rows above; delete it, or rename the layer", layer.name);
    layer.sparsity = sparsity_of(text(kSparsity));
    return layer;
  }

 private:
  std::string_view text(Column column) const {
    return cells_.contains(column) ? cells_.at(column) : "";
  }
  std::int64_t number(Column column) const { return whole_number(name_of(column), text(column)); }
  std::int64_t number_or(Column column, std::int64_t fallback) const {
    return text(column).empty() ? fallback : number(column);
  }

  LoneLayer gemm() const {
    return {.kind = LoneLayer::Kind::kFullyConnected,
            .input = {number_or(kBatch, 1), number(kM), number(kK)},
            .weights = {number(kN), number(kK)}};
  }

  /// SCALE-Sim rounds the number of windows up, so the input grows to hold the last of them.
  std::int64_t extent(Column input, Column filter, std::int64_t stride) const {
    const std::int64_t size = number(input);
    const std::int64_t window = number(filter);
    require(window <= size, "{} ({}) is more than {} ({}), which must include any padding",
            name_of(filter), window, name_of(input), size);
    return round_up(size - window, stride) + window;
  }

  LoneLayer convolution() const {
    const Shape stride{number(kStride), number_or(kStrideWidth, number(kStride))};
    const Shape input{number_or(kBatch, 1), extent(kHeight, kFilterHeight, stride[0]),
                      extent(kWidth, kFilterWidth, stride[1]), number(kChannels)};
    LoneLayer layer{
        .input = input,
        .weights = {number(kFilters), number(kFilterHeight), number(kFilterWidth), input[3]},
        .stride = stride};
    if (text(kName).find("DP") != std::string_view::npos) {
      layer.kind = LoneLayer::Kind::kDepthwise;
      layer.weights.back() *= std::exchange(layer.weights.front(), 1);
    } else {
      fold_whole_axes(layer);
    }
    return layer;
  }

  bool gemm_;
  std::map<Column, std::string_view> cells_;
};

std::span<const std::string> before_remark(std::span<const std::string> cells) {
  const auto is_remark = [](const std::string& cell) {
    return cell.starts_with('#') || cell.starts_with("//");
  };
  cells = {cells.begin(), std::ranges::find_if(cells, is_remark)};
  while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
  return cells;
}

/// Whether a row of one cell is really a layer that was typed with another separator.
bool ends_in_numbers(std::string_view cell) {
  const std::string_view tail = cell.substr(cell.find_last_not_of("0123456789 \t,;|:") + 1);
  int numbers = 0;
  for (std::size_t i = 1; i < tail.size(); ++i) {
    if (tail[i - 1] != ':' && !starts_with_digit(tail.substr(i - 1)) &&
        starts_with_digit(tail.substr(i))) {
      ++numbers;
    }
  }
  return numbers >= 3;
}

/// Tells titles and headers from layers. A header may come again, as when files are joined.
class RowReader {
 public:
  std::optional<Row> read(std::span<const std::string> all_cells) {
    if (auto header = layout_of_header(all_cells)) {
      layout_ = std::move(header);
      return std::nullopt;
    }
    const std::span<const std::string> cells = before_remark(all_cells);
    if (cells.empty()) return std::nullopt;
    // A spreadsheet's #REF! looks like a remark, but numbers follow it.
    if (cells.size() == 1 && std::ranges::none_of(all_cells.subspan(1), starts_with_digit)) {
      require(!ends_in_numbers(cells[0]), "its cells are not separated as the other rows' are");
      return std::nullopt;
    }
    if (!layout_) {
      constexpr std::size_t kMostGemmCells = 5;
      if (std::ranges::count_if(cells.subspan(1), starts_with_digit) < 2) return std::nullopt;
      layout_ = usual_layout(cells.size() <= kMostGemmCells);
    }
    return Row(*layout_, cells);
  }

 private:
  std::optional<Layout> layout_;
};

}  // namespace

std::vector<NumberedLayer> read_layers(std::string_view text) {
  require(text.size() <= kMaxFileBytes, "a topology has at most {} bytes", kMaxFileBytes);
  std::vector<NumberedLayer> layers;
  std::int64_t weights = 0;
  RowReader reader;
  for (const CsvRow& row : read_csv(text)) {
    const std::string line = fmt::format("line {}", row.line);
    within(line, [&] {
      const std::optional<Row> cells = reader.read(row.cells);
      if (!cells) return;
      require(layers.size() < kMaxLayers, "a topology has at most {} layers", kMaxLayers);
      layers.push_back({line, cells->layer(layers.size())});
      within("the weights", [&] { validate(layers.back().layer.weights); });
      weights += element_count(layers.back().layer.weights);
      require(weights <= kMaxWeights, "a topology has at most {} weights", kMaxWeights);
    });
  }
  require(!layers.empty(),
          "no layers; a SCALE-Sim topology has rows of 'name, IFMAP height, IFMAP width, filter "
          "height, filter width, channels, filters, stride' or of 'name, M, N, K'");
  return layers;
}

bool names_topology(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".csv" || extension == ".tsv" || extension == ".txt";
}

Graph import_topology(std::string_view text, Arithmetic arithmetic) {
  const std::vector<NumberedLayer> layers = read_layers(text);
  workloads::SeededNetwork network(arithmetic);
  for (const NumberedLayer& row : layers) within(row.line, [&] { network.lone(row.layer); });
  return std::move(network).graph();
}

}  // namespace mlasim::scalesim
