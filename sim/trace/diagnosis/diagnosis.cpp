#include "sim/trace/diagnosis/diagnosis.hpp"

#include <algorithm>
#include <unordered_map>

#include "sim/trace/diagnosis/variants.hpp"
#include "sim/trace/numbers.hpp"

namespace mlasim::trace {
namespace {

/// From L1 to L2, to DRAM and back.
constexpr int kMaxCopies = 4;

using PairsByAddress = std::unordered_map<std::uint64_t, BytePair>;

/// The evidence as it lies in one instruction's output.
struct Suspect {
  NotedInstruction instruction;
  Layout output;
  std::int64_t position = 0;  ///< Of the first wrong byte.
  PairsByAddress pairs;
};

std::optional<Suspect> suspect_at(std::optional<NotedInstruction> instruction,
                                  const std::string& memory, std::uint64_t address,
                                  PairsByAddress pairs) {
  if (!instruction || !instruction->output) return std::nullopt;
  const auto position = instruction->output->position(memory, address);
  if (!position) return std::nullopt;
  return Suspect{*instruction, *instruction->output, *position, std::move(pairs)};
}

/// The instruction that wrote what a copy read.
std::optional<Suspect> behind_copy(const Suspect& copy, const Replay& replay) {
  const Layout& source = copy.instruction.inputs.front();
  PairsByAddress pairs;
  for (std::int64_t i = 0, size = copy.output.size(); i < size; ++i) {
    const auto found = copy.pairs.find(copy.output.address(i));
    if (found != copy.pairs.end()) pairs.emplace(source.address(i), found->second);
  }
  const std::uint64_t address = source.address(copy.position);
  return suspect_at(last_writer(replay, copy.instruction, source.memory, address), source.memory,
                    address, std::move(pairs));
}

/// Nothing unless all of the element is there and known.
std::optional<std::uint64_t> element_bits(const PairsByAddress& pairs, std::uint64_t address,
                                          int size, TraceByte BytePair::* side) {
  std::vector<TraceByte> bytes;
  for (int i = 0; i < size; ++i) {
    const auto found = pairs.find(address + i);
    if (found == pairs.end() || !(found->second.*side).enabled) return std::nullopt;
    bytes.push_back(found->second.*side);
  }
  return has_unknown(bytes) ? std::nullopt : std::optional(low_bits(bytes));
}

std::vector<ValuePair> values_of(const Layout& layout, const PairsByAddress& pairs) {
  std::vector<ValuePair> values;
  const ElementType type = layout.type.value_or(ElementType::kInt8);
  const int size = layout.element_bytes();
  if (is_float(type) || is_wide_integer(type)) return values;
  for (std::int64_t i = 0, count = element_count(layout.shape); i < count; ++i) {
    const std::uint64_t address = layout.address(i * size);
    const auto expected = element_bits(pairs, address, size, &BytePair::expected);
    const auto actual = element_bits(pairs, address, size, &BytePair::actual);
    if (expected && actual) {
      values.push_back({i, as_integer(type, *expected), as_integer(type, *actual)});
    }
  }
  return values;
}

IntegerRange clamp_of(const Suspect& suspect) {
  IntegerRange range = range_of(suspect.output.type.value_or(ElementType::kInt8));
  std::visit(
      [&]<class Op>(const Op& op) {
        if constexpr (std::is_base_of_v<Scaling, Op>) {
          range = {std::max(range.min, op.min), std::min(range.max, op.max)};
        }
      },
      suspect.instruction.operation);
  return range;
}

class Diagnoser {
 public:
  Diagnoser(Divergence& divergence, const Evidence& evidence, const Catalog& catalog,
            const Replay& replay)
      : divergence_(divergence), evidence_(evidence), catalog_(catalog), replay_(replay) {
    for (const BytePair& pair : evidence.pairs) pairs_.emplace(pair.address, pair);
  }

  void explain(std::uint64_t address) {
    if (divergence_.memory == "dram") name(catalog_.in_dram(address));
    std::optional<Suspect> suspect;
    if (evidence_.notes) {
      suspect =
          suspect_at(NotedInstruction::from(*evidence_.notes), divergence_.memory, address, pairs_);
    }
    if (suspect) suspect = trace_back(std::move(*suspect));
    if (suspect && divergence_.tensor.empty()) name_by_use(*suspect);
    spell_values(address);
    if (const auto fault = kind_of_fault(suspect)) divergence_.diagnoses.push_back(*fault);
  }

 private:
  void name(const std::optional<TensorElement>& element) {
    if (!element || !divergence_.tensor.empty()) return;
    divergence_.tensor = element->tensor->name;
    divergence_.element = element->index;
    type_ = element->tensor->type;
    byte_ = element->byte;
  }

  /// Goes back through copies to the instruction that computed the wrong byte.
  Suspect trace_back(Suspect suspect) {
    for (int copies = 0;; ++copies) {
      name(catalog_.in_slice(suspect.instruction.notes, suspect.position));
      if (!std::holds_alternative<Copy>(suspect.instruction.operation)) return suspect;
      const Layout& source = suspect.instruction.inputs.front();
      if (source.memory == "dram") name(catalog_.in_dram(source.address(suspect.position)));
      std::optional<Suspect> earlier =
          copies < kMaxCopies ? behind_copy(suspect, replay_) : std::nullopt;
      if (!earlier) return suspect;
      suspect = std::move(*earlier);
    }
  }

  /// For a value that is in no tensor, such as an accumulator.
  void name_by_use(const Suspect& suspect) {
    if (!suspect.output.type) return;
    const int size = suspect.output.element_bytes();
    name(element_fed(replay_, catalog_, suspect.instruction, suspect.output.memory,
                     suspect.output.address(suspect.position)));
    divergence_.feeds_element = !divergence_.tensor.empty();
    if (divergence_.tensor.empty()) {
      divergence_.element = unflatten(suspect.position / size, suspect.output.shape);
    }
    type_ = suspect.output.type;
    byte_ = static_cast<int>(suspect.position % size);
  }

  /// As whole elements, where they are known to be such.
  void spell_values(std::uint64_t address) {
    if (!type_) return;
    const ElementType type = *type_;
    const auto spell = [&](TraceByte BytePair::* side, std::string& text) {
      const auto bits = element_bits(pairs_, address - byte_, size_of(type), side);
      if (bits) text = spelled_element(type, as_integer(type, *bits));
    };
    spell(&BytePair::expected, divergence_.expected);
    spell(&BytePair::actual, divergence_.actual);
  }

  /// The more exactly an explanation has to fit, the earlier it is tried.
  std::optional<Field> kind_of_fault(const std::optional<Suspect>& suspect) const {
    if (divergence_.kind == DivergenceKind::kUnknown) return std::nullopt;
    const std::vector<ValuePair> values =
        suspect ? values_of(suspect->output, suspect->pairs) : bytes_as_values();
    const bool is_wrong_value = divergence_.kind == DivergenceKind::kValue;
    std::optional<Field> fault;
    if (is_wrong_value && replay_ && suspect && has_variants(suspect->instruction.operation)) {
      const Contents memory =
          contents_before(replay_, suspect->instruction, suspect->output.memory);
      fault = reproducing_variant(suspect->instruction, memory, values);
    }
    if (!fault) fault = wiring_pattern(evidence_.pairs);
    if (fault || !is_wrong_value) return fault;
    return arithmetic_pattern(values, suspect ? clamp_of(*suspect) : range_of(ElementType::kInt8));
  }

  std::vector<ValuePair> bytes_as_values() const {
    std::vector<ValuePair> values;
    for (const BytePair& pair : evidence_.pairs) {
      if (!pair.in_both()) continue;
      values.push_back({0, as_integer(ElementType::kInt8, pair.expected.value),
                        as_integer(ElementType::kInt8, pair.actual.value)});
    }
    return values;
  }

  Divergence& divergence_;
  const Evidence& evidence_;
  const Catalog& catalog_;
  const Replay& replay_;
  PairsByAddress pairs_;
  std::optional<ElementType> type_;  ///< Of the first wrong element.
  int byte_ = 0;                     ///< The first wrong one in it.
};

std::int64_t number_in(const Event& notes, std::string_view key) {
  const std::vector<std::int64_t> numbers = to_list(notes.field(key));
  return numbers.empty() ? kNone : numbers.front();
}

}  // namespace

void diagnose(Divergence& divergence, const Evidence& evidence, const Catalog& catalog,
              const Replay& replay) {
  if (evidence.notes) {
    divergence.instruction = number_in(*evidence.notes, "pc");
    divergence.assembly = evidence.notes->field("asm");
    divergence.layer = number_in(*evidence.notes, "layer");
    divergence.layer_name = catalog.layer_name(divergence.layer);
  }
  if (evidence.field_bytes > 0) {
    const auto fault = stuck_bit(evidence.pairs, evidence.field_bytes, evidence.field_bytes);
    if (fault) divergence.diagnoses.push_back(*fault);
  } else if (divergence.address) {
    Diagnoser(divergence, evidence, catalog, replay).explain(*divergence.address);
  }
}

}  // namespace mlasim::trace
