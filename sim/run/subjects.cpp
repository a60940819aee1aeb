#include "sim/run/subjects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "isa/program/assembly.hpp"
#include "isa/program/topology.hpp"
#include "kernels/core/error.hpp"
#include "sim/run/inputs.hpp"

namespace mlasim {
namespace {

constexpr std::int64_t kElementsInALine = 16;
constexpr std::int64_t kMostPrinted = 1024;

void add_array(Subjects& subjects, const Buffer& buffer) {
  std::ranges::move(ArrayMirror::of(buffer), std::back_inserter(subjects.arrays));
}

std::vector<CoreCounter> used_counters(const Program& program) {
  std::set<std::tuple<Place, bool, int>> used;
  for (const Stream& stream : program.streams) {
    for (const Instruction& instruction : stream.instructions) {
      const Signal& signal = instruction.signal;
      if (instruction.wait.count > 0) used.emplace(stream.core, false, instruction.wait.semaphore);
      for_each_in(seen_from(stream.core, signal.cores), [&](Place core) {
        if (signal.count > 0) used.emplace(core, false, signal.semaphore);
      });
      const Register written = register_set_by(instruction.operation).value_or(Register{});
      if (written != Register{}) used.emplace(stream.core, true, static_cast<int>(written));
    }
  }
  std::vector<CoreCounter> counters;
  for (const auto& [core, is_register, number] : used) {
    counters.push_back({core, is_register, number});
  }
  return counters;
}

bool names_counter(std::string_view text) {
  return text.size() > 1 && (text[0] == 's' || text[0] == 'r') &&
         text.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

/// Of the cores in `place`, or of any if that is kLocal.
std::vector<CoreCounter> find_counters(std::string_view name, Place place, const Program& program) {
  const std::int64_t number = parse_number(name.substr(1));
  std::vector<CoreCounter> counters = used_counters(program);
  std::erase_if(counters, [&](const CoreCounter& counter) {
    return counter.is_register != (name[0] == 'r') || counter.number != number ||
           (place != kLocal && !includes(place, counter.core));
  });
  require(!counters.empty(), "no instruction changes it");
  return counters;
}

Buffer find_bytes(std::string_view text, Place place, std::string_view range,
                  const Machine& machine) {
  const Topology topology(machine);
  require(place != kLocal && topology.contains(place), "the machine lacks {}", to_string(place));
  const std::size_t dots = range.find("..");
  const std::int64_t first = parse_number(range.substr(0, dots));
  const std::int64_t last =
      dots == std::string_view::npos ? first : parse_number(range.substr(dots + 2));
  const std::int64_t capacity = topology.capacity(place.kind).count;
  require(first <= last && last < capacity, "it is not a range within the {} bytes of {}", capacity,
          to_string(place));
  return {{std::string(text), ElementType::kUint8, {last - first + 1}},
          place,
          static_cast<std::uint64_t>(first)};
}

std::string shown(const ArrayMirror& mirror, std::int64_t position) {
  return mirror.is_written(position) ? mirror.element_text(position) : "-";
}

}  // namespace

std::string CoreCounter::name() const {
  return fmt::format("{}:{}{}", to_string(core), is_register ? 'r' : 's', number);
}

std::int64_t CoreCounter::value(const ChipView& chip) const {
  return is_register ? chip.register_value(core, static_cast<Register>(number))
                     : chip.semaphore(core, number);
}

std::optional<Register> register_set_by(const Operation& operation) {
  if (const auto* scalar = std::get_if<Scalar>(&operation)) return scalar->result;
  if (const auto* load = std::get_if<Load>(&operation)) return load->value;
  return std::nullopt;
}

Subjects find_subjects(std::string_view text, const Program& program, const Machine& machine) {
  Subjects subjects;
  const std::size_t colon = text.find(':');
  if (const std::optional<Buffer> array = find_array(program, text)) {
    add_array(subjects, *array);
  } else if (text == "all") {
    for (const Buffer& buffer : named_arrays(program)) add_array(subjects, buffer);
    subjects.counters = used_counters(program);
  } else if (names_counter(text)) {
    subjects.counters = find_counters(text, kLocal, program);
  } else {
    require(colon != std::string_view::npos,
            "it is no buffer, input or output, nor like s3, tile(0,0):r1 or dram:0x40..0x7f");
    const Place place = parse_place(text.substr(0, colon));
    const std::string_view rest = text.substr(colon + 1);
    if (names_counter(rest)) {
      subjects.counters = find_counters(rest, place, program);
    } else {
      add_array(subjects, find_bytes(text, place, rest, machine));
    }
  }
  return subjects;
}

void print_array(const ArrayMirror& mirror, const LinePrinter& print) {
  const Buffer& array = mirror.array();
  const std::vector<std::uint8_t> written = mirror.written();
  const bool blank = std::ranges::count(written, 1) == 0;
  print(fmt::format("{}: {} at {}:{:#x}{}", array.name, describe(array.type, array.shape),
                    to_string(array.place), array.offset, blank ? ", never written" : ""));
  if (blank) return;

  const std::int64_t count = std::min(std::ssize(written), kMostPrinted);
  std::vector<std::string> texts;
  std::size_t width = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    width = std::max(width, texts.emplace_back(shown(mirror, i)).size());
  }
  const std::int64_t row = array.shape.empty() ? 1 : array.shape.back();
  const std::size_t margin = to_string(array.shape).size();
  for (std::int64_t i = 0; i < count;) {
    const std::int64_t end = std::min({i + kElementsInALine, round_up(i + 1, row), count});
    std::string line = fmt::format("  {:<{}} ", to_string(unflatten(i, array.shape)), margin);
    for (; i < end; ++i) line += fmt::format(" {:>{}}", texts[i], width);
    print(line);
  }
  if (count < std::ssize(written)) {
    print(
        fmt::format("  and {} more; --dump NAME=FILE.npy writes all", std::ssize(written) - count));
  }
}

std::string describe_write(const ArrayMirror& mirror, std::span<const Region> elements) {
  const Buffer& array = mirror.array();
  std::int64_t count = 0;
  std::string values;
  for (const Region& run : elements) {
    for (std::int64_t i = 0; i < std::min(run.size(), kElementsInALine - count); ++i) {
      values += ' ' + shown(mirror, run.begin() + i);
    }
    count += run.size();
  }
  const auto index = [&](std::int64_t position) {
    return to_string(unflatten(position, array.shape));
  };
  const std::string first = array.name + index(elements.front().begin());
  if (count == 1) return fmt::format("{}:{}", first, values);
  return fmt::format("{} elements, {} to {}:{}{}", count, first, index(elements.back().end() - 1),
                     values, count > kElementsInALine ? " ..." : "");
}

}  // namespace mlasim
