#include "sim/run/inspector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "isa/program/topology.hpp"
#include "sim/import/npy.hpp"
#include "sim/run/frame_stack.hpp"

namespace mlasim {
namespace {

/// What the instruction adds to a semaphore. The chip does not show that yet.
std::int64_t signalled(const Commit& commit, const CoreCounter& counter) {
  const Signal& signal = commit.instruction().signal;
  const bool reaches = !counter.is_register && signal.semaphore == counter.number &&
                       includes(seen_from(commit.stream.core, signal.cores), counter.core);
  return reaches ? signal.count : 0;
}

/// As in "takes 1 from"; empty if the instruction leaves the counter alone.
std::string effect_on(const CoreCounter& counter, const Commit& commit) {
  const bool own = commit.stream.core == counter.core;
  if (counter.is_register) {
    const bool sets = register_set_by(commit.operation) == static_cast<Register>(counter.number);
    return own && sets ? "sets" : "";
  }
  const Wait& wait = commit.instruction().wait;
  std::string text;
  if (own && wait.count > 0 && wait.semaphore == counter.number) {
    text = fmt::format("takes {} from", wait.count);
  }
  if (const std::int64_t added = signalled(commit, counter); added > 0) {
    text += fmt::format("{}adds {} to", text.empty() ? "" : " and ", added);
  }
  return text;
}

/// Several tiles' arrays are stacked on a new first axis.
void save(std::span<const ArrayMirror> tiles, const std::filesystem::path& file) {
  FrameStack stack({tiles.front().array().info()}, static_cast<int>(tiles.size()));
  for (const ArrayMirror& tile : tiles) stack.add(std::array{tile.value()});
  save_npy(std::move(stack).take().front(), file);
}

}  // namespace

void Inspector::watch(Subjects subjects) {
  std::ranges::move(subjects.arrays, std::back_inserter(watched_.arrays));
  std::ranges::move(subjects.counters, std::back_inserter(watched_.counters));
}

void Inspector::dump(Subjects subjects, std::optional<std::filesystem::path> file) {
  dumps_.push_back({std::move(subjects), std::move(file)});
}

void Inspector::on_frame(int index, Cycle /*start*/, const ChipView& chip) {
  has_values_ = chip.has_values();
  const bool watches = !watched_.arrays.empty() || !watched_.counters.empty();
  if (index > 0 && watches) print_(fmt::format("frame {}", index));
  for (ArrayMirror& array : watched_.arrays) array.start_frame(chip);
  for (Dump& dump : dumps_) {
    for (ArrayMirror& array : dump.subjects.arrays) array.start_frame(chip);
  }
}

bool Inspector::on_commit(const Commit& commit, const ChipView& chip) {
  // After a read of unwritten bytes the run goes on only to word its fault, which must not be lost.
  if (has_values_ && !chip.has_values()) freeze(chip, nullptr);
  if (frozen_) return true;

  tell_changes(commit, chip);
  for (Dump& dump : dumps_) {
    for (ArrayMirror& array : dump.subjects.arrays) array.follow(commit, chip);
  }
  bool stops = false;
  for (StopPoint& point : stops_) stops |= point.is_reached_by(commit);
  if (!stops) return true;
  stopped_after_ = describe(commit);
  freeze(chip, &commit);
  return false;
}

void Inspector::on_end(bool /*finished*/, const ChipView& chip) { freeze(chip, nullptr); }

std::string Inspector::describe(const Commit& commit) const {
  const std::string source = source_location(program_, commit.instruction());
  const std::string time =
      commit.end == Cycle{}
          ? ""
          : fmt::format(", cycles {} to {}", commit.start.count, commit.end.count);
  return fmt::format("{}{}, instruction {} ({}){}", source.empty() ? "" : source + ": ",
                     to_string(commit.stream.core), commit.position, mnemonic(commit.operation),
                     time);
}

void Inspector::tell_changes(const Commit& commit, const ChipView& chip) {
  for (ArrayMirror& array : watched_.arrays) {
    const std::vector<Region> elements = array.follow(commit, chip);
    if (elements.empty()) continue;
    print_(fmt::format("{}: writes {}", describe(commit), describe_write(array, elements)));
  }
  for (const CoreCounter& counter : watched_.counters) {
    const std::string effect = effect_on(counter, commit);
    if (effect.empty()) continue;
    print_(fmt::format("{}: {} {}, now {}", describe(commit), effect, counter.name(),
                       counter.value(chip) + signalled(commit, counter)));
  }
}

void Inspector::freeze(const ChipView& chip, const Commit* last) {
  if (std::exchange(frozen_, true)) return;
  for (Dump& dump : dumps_) {
    for (const CoreCounter& counter : dump.subjects.counters) {
      dump.counts.push_back(counter.value(chip) +
                            (last != nullptr ? signalled(*last, counter) : 0));
    }
  }
}

void Inspector::report() const {
  if (!stops_.empty()) {
    print_(stopped_after_ ? "stopped after " + *stopped_after_ : "--stop-at was never reached");
  }
  for (const auto& [subjects, file, counts] : dumps_) {
    if (file) {
      save(subjects.arrays, *file);
      continue;
    }
    for (const ArrayMirror& array : subjects.arrays) print_array(array, print_);
    for (std::size_t i = 0; i < counts.size(); ++i) {
      print_(fmt::format("{} = {}", subjects.counters[i].name(), counts[i]));
    }
  }
}

}  // namespace mlasim
