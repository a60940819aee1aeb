#include "isa/program/dram_footprint.hpp"

#include <algorithm>
#include <vector>

#include "isa/program/footprint.hpp"
#include "isa/program/length.hpp"
#include "kernels/core/error.hpp"

namespace mlasim {
namespace {

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

Range range_at(std::uint64_t offset, std::int64_t size) {
  return {static_cast<std::int64_t>(offset), static_cast<std::int64_t>(offset) + size};
}

/// The same bytes, as ascending ranges that are apart.
std::vector<Range> merged(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  std::vector<Range> apart;
  for (const Range& range : ranges) {
    if (apart.empty() || range.begin > apart.back().end) apart.push_back(range);
    apart.back().end = std::max(apart.back().end, range.end);
  }
  return apart;
}

/// Adds the bounds of what `operation` writes in DRAM. A scatter may write any row of its table.
void add_written(const Operation& operation, std::vector<Range>& ranges) {
  if (const auto* scatter = std::get_if<Scatter>(&operation)) {
    if (scatter->table.place != kDram) return;
    const std::int64_t last_row = (scatter->table_rows - std::int64_t{1}) * scatter->table_stride;
    ranges.push_back(range_at(scatter->table.offset, last_row + scatter->row_bytes));
    return;
  }
  // Most instructions are settled here, without their footprints.
  const auto* copy = std::get_if<Copy>(&operation);
  if (copy != nullptr ? copy->to.address.place != kDram : unit_of(operation) != UnitKind::kDma) {
    return;
  }
  for (const Access& access : Footprint(operation)) {
    if (access.place == kDram && access.writes()) {
      ranges.push_back({access.region.begin(), access.region.end()});
    }
  }
}

}  // namespace

DramFootprint dram_footprint(const Program& program) {
  DramFootprint footprint;
  footprint.program = Bytes{kWordBytes} * length_of(program);
  std::vector<Range> written;
  for (const Stream& stream : program.streams) {
    for (const Instruction& each : stream.instructions) add_written(each.operation, written);
  }
  written = merged(std::move(written));

  std::vector<Range> used = written;
  for (const Constant& constant : program.constants) {
    const auto [begin, end] =
        used.emplace_back(range_at(constant.offset, static_cast<std::int64_t>(constant.size)));
    const auto next = std::ranges::upper_bound(written, begin, {}, &Range::end);
    const bool is_state = next != written.end() && next->begin < end;
    (is_state ? footprint.state : footprint.weights) += Bytes{end - begin};
  }
  for (const auto* ports : {&program.inputs, &program.outputs}) {
    for (const auto [tensor, offset] : *ports) {
      used.push_back(range_at(offset, program.tensors.at(tensor).byte_size()));
    }
  }
  used = merged(std::move(used));
  if (is_compiled(program) && !used.empty()) used = {{0, used.back().end}};

  Bytes data;
  for (const auto [begin, end] : used) data += Bytes{end - begin};
  footprint.activations = data - footprint.weights - footprint.state;
  return footprint;
}

bool is_compiled(const Program& program) {
  return std::ranges::any_of(program.tensors,
                             [](const ProgramTensor& tensor) { return tensor.source != kNoIndex; });
}

void require_room(const DramFootprint& footprint, const Machine& machine) {
  require(footprint.total() <= machine.dram.bytes,
          "it needs {} bytes of DRAM (weights {}, activations {}, state {}, program {}), but "
          "dram.bytes is {}",
          footprint.total().count, footprint.weights.count, footprint.activations.count,
          footprint.state.count, footprint.program.count, machine.dram.bytes.count);
}

}  // namespace mlasim
