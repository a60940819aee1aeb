#include "models/mla/journal.hpp"

#include "isa/program/length.hpp"

#include <utility>

namespace mlasim {
namespace {

Resource resource_of(UnitId unit) {
  return static_cast<Resource>(static_cast<int>(Resource::kSequencer) +
                               static_cast<int>(kind_of(unit)));
}

}  // namespace

Journal::Journal(const Program& program, const Topology& topology)
    : units_(topology.cores() * kUnitKinds),
      visits_(1),
      visit_at_(topology.cores()),
      instructions_(length_of(program)) {
  frame_.layers.resize(program.layers.size());
  std::vector<std::vector<std::uint32_t>> visits_to(program.layers.size());
  for (const Stream& stream : program.streams) {
    std::vector<std::uint32_t>& visit_at = visit_at_[topology.index(stream.core)];
    std::vector<std::size_t> visited(program.layers.size());
    std::uint32_t current = 0;
    visit_at.reserve(stream.instructions.size());
    for (const Instruction& instruction : stream.instructions) {
      const std::uint32_t layer = instruction.layer;
      if (layer != kNoIndex && layer != visits_[current].layer) {
        if (visited[layer] == visits_to[layer].size()) {
          visits_to[layer].push_back(static_cast<std::uint32_t>(visits_.size()));
          visits_.push_back({layer});
        }
        current = visits_to[layer][visited[layer]++];
      }
      visit_at.push_back(layer == kNoIndex ? 0 : current);
    }
  }
}

void Journal::add(UnitId unit, const Retired& retired, const Stalls& stalls) {
  UnitRecord& record = units_[unit];
  const Cycle at_head = std::max(record.free_at, retired.issued.at);
  record.time[Occupation::kIdle] += (at_head - record.free_at).count;
  record.time[Occupation::kSyncStall] += (retired.start - at_head).count;
  record.time[Occupation::kBusy] += (retired.end - retired.start).count - stalls.total();
  for (const Level level : Stalls::kKeys) {
    record.time[static_cast<Occupation>(level)] += stalls[level];
  }

  if (retired.serial <= kMostSpans) {
    if (frame_.spans.empty())
      frame_.spans.reserve(std::min<std::size_t>(instructions_, kMostSpans));
    const bool waited = retired.start > at_head;
    const bool fetched_late = !waited && retired.start > record.free_at;
    const Serial unhindered = fetched_late ? retired.issued.after : record.last;
    frame_.spans.emplace_back(unit, retired.position, retired.start, retired.end, stalls,
                              waited ? retired.signaller : unhindered, fetched_late);
  }
  record.free_at = retired.end;
  record.last = retired.serial;

  ++actions_[Action::kInstructions];
  if (retired.end >= frame_.end) {
    frame_.end = retired.end;
    last_to_end_ = retired.serial;
  }
  const std::uint32_t index = visit_at_[core_of(unit)][retired.position];
  Visit& visit = visits_[index];
  visit.actions += actions_;
  if (visit.layer != kNoIndex) {
    if (std::exchange(record.visit, index) != index) record.in_visit = {};
    record.in_visit += retired.end - retired.start;
    if (kind_of(unit) == UnitKind::kArray) {
      visit.array_time = std::max(visit.array_time, record.in_visit);
    }
    if (retired.end >= visit.end) {
      visit.end = retired.end;
      visit.last = retired.serial;
    }
    // Engines fetch weights long before their layer.
    const bool works =
        retired.stream->core.kind != PlaceKind::kEngine && retired.end > retired.start;
    if (works && visit.start == Cycle{}) visit.start = retired.start;
  }
  actions_ = {};
}

FrameActivity Journal::end_frame() {
  for (const Visit& visit : visits_) {
    frame_.actions += visit.actions;
    if (visit.layer != kNoIndex) frame_.layers[visit.layer].actions += visit.actions;
  }
  share_out();
  for (UnitRecord& record : units_) {
    record.time[Occupation::kIdle] += (frame_.end - record.free_at).count;
    frame_.units.push_back(record.time);
    record = {.free_at = frame_.end};
  }
  for (Visit& visit : visits_) visit = {visit.layer};
  last_to_end_ = 0;
  FrameActivity next{.start = frame_.end, .end = frame_.end};
  next.layers.resize(frame_.layers.size());
  return std::exchange(frame_, std::move(next));
}

void Journal::share_out() {
  std::vector<Visit> visits = visits_;
  std::erase_if(visits, [](const Visit& visit) { return visit.last == 0; });
  std::ranges::sort(visits, {},
                    [](const Visit& visit) { return std::pair(visit.end, visit.layer); });
  // Instructions of no layer may end the frame.
  if (!visits.empty()) {
    visits.back().end = frame_.end;
    visits.back().last = last_to_end_;
  }

  frame_.path = visits.empty() ? path_to(last_to_end_, frame_.start) : PathTime{};
  Cycle last_end = frame_.start;
  for (const Visit& visit : visits) {
    LayerActivity& layer = frame_.layers[visit.layer];
    const Cycle start = visit.start == Cycle{} ? last_end : visit.start;
    layer.start = layer.end == Cycle{} ? start : std::min(layer.start, start);
    layer.end = visit.end;
    layer.array_time += visit.array_time;
    const std::optional<PathTime> path = path_to(visit.last, last_end);
    add_path(layer.path, path);
    add_path(frame_.path, path);
    layer.share += visit.end - std::exchange(last_end, visit.end);
  }
  if (visits.empty() && !frame_.layers.empty()) {
    frame_.layers.front() = {frame_.start, frame_.end, {}, frame_.end - frame_.start,
                             {},           frame_.path};
  }
  last_end = frame_.start;
  for (LayerActivity& layer : frame_.layers) {
    if (layer.end == Cycle{}) layer.start = layer.end = last_end;
    last_end = layer.end;
  }
}

std::optional<PathTime> Journal::path_to(Serial last, Cycle from) const {
  if (frame_.actions[Action::kInstructions] > kMostSpans) return std::nullopt;
  PathTime path;
  if (last == 0) return path;
  const Span* span = &frame_.spans[last - 1];
  Cycle time = span->end;
  const auto go_back = [&](Resource resource, Cycle to) {
    to = std::max(to, from);
    if (to < time) path[resource] += (std::exchange(time, to) - to).count;
  };
  for (bool ran = true; time > from;) {
    if (ran) {
      go_back(Resource::kSync, span->end);
      for (const Level level : Stalls::kKeys) {
        go_back(static_cast<Resource>(level), time - Cycle{span->stalls[level]});
      }
      go_back(resource_of(span->unit), span->start);
    } else {
      go_back(Resource::kSequencer, span->start);
    }
    if (span->cause == 0) break;
    ran = !span->fetched_late;
    span = &frame_.spans[span->cause - 1];
  }
  go_back(Resource::kSequencer, from);
  return path;
}

}  // namespace mlasim
