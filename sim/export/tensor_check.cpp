#include "sim/export/tensor_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "kernels/core/fixed_point.hpp"
#include "sim/export/explanations.hpp"
#include "sim/trace/numbers.hpp"

namespace mlasim::stimulus {
namespace {

using trace::Divergence;
using trace::DivergenceKind;

class TensorCheck {
 public:
  TensorCheck(const ExportedFolder& folder, const PlacedTensor& tensor,
              const WrittenWindow& written)
      : folder_(folder),
        tensor_(tensor),
        placement_(tensor.placement),
        written_(written),
        value_(folder.value_of(tensor)),
        expected_(integers_of(value_)),
        addresses_(placement_.addresses(tensor.shape)) {
    for (std::int64_t i = 0; i < std::ssize(expected_); ++i) {
      const Element element = read(i);
      if (element.kind == DivergenceKind::kValue) {
        known_.push_back({i, expected_[i], element.value});
      }
      if (element.kind != DivergenceKind::kValue || element.value != expected_[i]) {
        wrong_.push_back(i);
      }
    }
  }

  std::int64_t wrong() const { return std::ssize(wrong_); }

  Divergence first_wrong(bool in_time) const {
    const std::int64_t position =
        in_time ? std::ranges::min(wrong_, {}, [&](std::int64_t i) { return read(i).write; })
                : wrong_.front();
    const Element element = read(position);
    Divergence first{.kind = element.kind, .message = message(element.kind)};
    first.cycle = element.cycle;
    first.memory = written_.memory().empty() ? "memory" : written_.memory();
    first.address = addresses_[position];
    first.tensor = tensor_.role;
    first.element = unflatten(position, tensor_.shape);
    first.expected = trace::spelled_element(tensor_.type, expected_[position]);
    first.actual = element.kind == DivergenceKind::kValue
                       ? trace::spelled_element(tensor_.type, element.value)
                       : element.text;
    for (const auto& diagnosis : {kind_of_fault(), common_place(tensor_, wrong_)}) {
      if (diagnosis) first.diagnoses.push_back(*diagnosis);
    }
    return first;
  }

 private:
  struct Element {
    DivergenceKind kind = DivergenceKind::kValue;  ///< That which it would be, if it is wrong.
    std::int64_t value = 0;
    std::string text;  ///< If it has no value.
    std::int64_t write = 0;
    std::int64_t cycle = trace::kNone;
  };

  Element read(std::int64_t position) const {
    const auto size = static_cast<std::size_t>(placement_.element_bytes());
    std::array<std::byte, sizeof(std::int64_t)> values{};
    std::array<std::byte, sizeof(std::int64_t)> unknown{};
    Element element;
    for (std::size_t i = 0; i < size; ++i) {
      const auto [byte, write, cycle] = written_[addresses_[position] + static_cast<int>(i)];
      if (!byte.enabled) {
        return {DivergenceKind::kNeverWritten, 0, "nothing",
                std::numeric_limits<std::int64_t>::max()};
      }
      values.at(i) = std::byte{byte.value};
      unknown.at(i) = std::byte{byte.unknown};
      element.write = std::max(element.write, write);
      element.cycle = std::max(element.cycle, cycle);
    }
    element.value = element_from(std::span(values).first(size), tensor_.type, placement_);
    if (element_from(std::span(unknown).first(size), tensor_.type, placement_) != 0) {
      element.kind = DivergenceKind::kUnknown;
      element.text = "X or Z";
    }
    return element;
  }

  std::string message(DivergenceKind first) const {
    std::string count = fmt::format("{} of {} elements of {} differ", wrong_.size(),
                                    expected_.size(), tensor_.role);
    if (first == DivergenceKind::kNeverWritten) return count + "; the first was never written";
    if (first == DivergenceKind::kUnknown) return count + "; the first has X or Z bits";
    return count;
  }

  /// Both sides' bytes, around the first wrong element. Padding is left out.
  std::vector<trace::BytePair> byte_pairs() const {
    constexpr std::int64_t kReach = 1 << 14;
    const std::int64_t centre = addresses_[wrong_.front()];
    const SharedBytes image = place(value_, placement_, 0);
    std::map<std::uint64_t, trace::BytePair> pairs;
    for (const std::int64_t start : addresses_) {
      if (std::abs(start - centre) > kReach) continue;
      for (std::int64_t at = start; at < start + placement_.element_bytes(); ++at) {
        const auto expected = std::to_integer<std::uint8_t>(image.span()[at - placement_.base]);
        pairs[at] = {static_cast<std::uint64_t>(at), {expected}, written_[at].byte};
      }
    }
    if (known_.empty()) {
      for (const auto& [at, byte] : written_.strays()) pairs[at] = {at, {.enabled = false}, byte};
    }
    std::vector<trace::BytePair> ascending;
    ascending.reserve(pairs.size());
    for (const auto& [at, pair] : pairs) ascending.push_back(pair);
    return ascending;
  }

  /// The more exactly an explanation has to fit, the earlier it is tried.
  std::optional<trace::Field> kind_of_fault() const {
    const bool is_output = tensor_.role == "output";
    const std::vector<trace::BytePair> pairs = byte_pairs();
    std::optional<trace::Field> fault;
    if (is_output) fault = reproducing_arithmetic(folder_, known_);
    if (!fault) fault = trace::wiring_pattern(pairs);
    if (fault || is_float(tensor_.type) || is_wide_integer(tensor_.type)) return fault;

    const IntegerRange whole = range_of(tensor_.type);
    const auto limit = [&](auto name, std::int32_t fallback) {
      return is_output ? saturate(folder_.parameter(name).value_or(fallback)) : fallback;
    };
    return trace::arithmetic_pattern(
        known_, {limit("output_min", whole.min), limit("output_max", whole.max)});
  }

  const ExportedFolder& folder_;
  const PlacedTensor& tensor_;
  const Placement& placement_;
  const WrittenWindow& written_;
  Tensor value_;
  std::vector<std::int64_t> expected_;
  std::vector<std::int64_t> addresses_;
  std::vector<trace::ValuePair> known_;  ///< The elements that were written whole, with no X or Z.
  std::vector<std::int64_t> wrong_;      ///< Their positions, ascending.
};

}  // namespace

void check_tensor(const ExportedFolder& folder, const PlacedTensor& tensor,
                  const WrittenWindow& written, bool in_time, trace::Comparison& comparison) {
  const TensorCheck check(folder, tensor, written);
  trace::Verdict& values = comparison.values;
  values.checked = true;
  values.failures += check.wrong();
  comparison.bytes += element_count(tensor.shape) * tensor.placement.element_bytes();
  if (values.first) return;

  if (const auto& event = written.unknown_control()) {
    ++values.failures;
    values.first = {.kind = DivergenceKind::kUnknown,
                    .message = "a signal that says whether or where something is written is X or Z",
                    .cycle = event->cycle,
                    .unit = event->name};
  } else if (!written.has_writes()) {
    values.first = {.kind = DivergenceKind::kEmpty,
                    .message = written.memory().empty()
                                   ? "nothing was written"
                                   : "nothing was written to " + written.memory()};
  } else if (check.wrong() > 0) {
    values.first = check.first_wrong(in_time);
  }
  const Manifest& manifest = folder.manifest();
  if (values.first && manifest.kind == Manifest::Kind::kLayer && !manifest.layers.empty()) {
    values.first->layer = manifest.layers.front().index;
    values.first->layer_name = manifest.layers.front().name;
  }
}

}  // namespace mlasim::stimulus
