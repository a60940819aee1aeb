#include "isa/lower/fusion.hpp"

#include <algorithm>
#include <utility>

#include "isa/lower/memory_map.hpp"

namespace mlasim::lowering {
namespace {

/// Each input takes buffers, and so shrinks the blocks.
constexpr std::size_t kMostInputs = 8;
constexpr std::size_t kMostSteps = 96;

bool only_clamps(const Kernel& kernel) {
  return !kernel.head && !kernel.recipe.empty() &&
         std::ranges::all_of(kernel.recipe.steps(), &Recipe::Step::is_bound);
}

/// Whether the kernel would do the same in any other shape.
bool is_shapeless(const Kernel& kernel) {
  const auto is_plain = [&](const View& view) { return view.is_all_of(kernel.shape); };
  const auto is_plain_or_one = [&](const View& view) {
    return is_plain(view) || view.is_one_element();
  };
  return !kernel.head && is_plain(kernel.output) &&
         std::ranges::all_of(kernel.inputs, is_plain_or_one) &&
         std::ranges::none_of(kernel.recipe.steps(), &Recipe::Step::per_channel);
}

void reshape(Kernel& kernel, const Index& shape) {
  for (View& input : kernel.inputs) {
    if (input.is_all_of(kernel.shape)) {
      input.frame = shape;
    } else {
      input.repeats = {true, true, true, true};
    }
  }
  kernel.output.frame = kernel.shape = shape;
}

class Fuser {
 public:
  Fuser(Plan& plan, Program& program)
      : plan_(plan), program_(program), uses_(plan.values.size()), gone_(plan.kernels.size()) {
    for (std::size_t k = 0; k < plan.kernels.size(); ++k) {
      const Kernel& kernel = plan.kernels[k];
      uses_[kernel.output.value].writers.push_back(k);
      if (kernel.control) junctions_.push_back(k);
      for (const View& input : kernel.inputs) {
        ++uses_[input.value].reads;
        uses_[input.value].only_clamped &= only_clamps(kernel);
      }
    }
  }

  // Going backwards, all the readers of a value have merged by the time that its writer may.
  void run() {
    for (std::size_t k = plan_.kernels.size(); k-- > 0;) {
      if (gone_[k]) continue;
      Kernel& kernel = plan_.kernels[k];
      if (kernel.control) {
        junctions_.pop_back();
        continue;
      }
      if (is_unread(kernel.output.value)) {
        remove(k, plan_.values[kernel.output.value].absorbed_by.value_or(kernel.layer));
        continue;
      }
      for (std::size_t input = 0; input < kernel.inputs.size();) {
        input = absorb_writer(kernel, input) ? 0 : input + 1;
      }
      finish(kernel);
      carry_constants(kernel);
    }
    std::size_t k = 0;
    std::erase_if(plan_.kernels, [&](const Kernel& /*kernel*/) -> bool { return gone_[k++]; });
    for (ProgramTensor& tensor : program_.tensors) {
      if (tensor.alias_of == kNoIndex || !program_.tensors[tensor.alias_of].fused) continue;
      tensor.layer = program_.tensors[std::exchange(tensor.alias_of, kNoIndex)].layer;
      tensor.fused = true;
    }
  }

 private:
  struct Uses {
    std::vector<std::size_t> writers;
    std::int64_t reads = 0;
    bool only_clamped = true;
  };

  bool is_unread(ValueId id) const {
    const Value& value = plan_.values[id];
    return uses_[id].reads == 0 && !value.is_kept() &&
           (value.tensor == kNoIndex || value.absorbed_by);
  }

  bool may_vanish(ValueId id) const {
    const Value& value = plan_.values[id];
    if (value.is_kept() || uses_[id].writers.size() != 1) return false;
    const bool is_accumulator = !is_float(value.type) && size_of(value.type) >= 4;
    return value.tensor == kNoIndex ||
           (program_.machine.compiler.fuse_chains && (is_accumulator || uses_[id].only_clamped));
  }

  void remove(std::size_t k, std::uint32_t into_layer) {
    gone_[k] = true;
    for (const View& input : plan_.kernels[k].inputs) --uses_[input.value].reads;
    if (const std::uint32_t tensor = plan_.values[plan_.kernels[k].output.value].tensor;
        tensor != kNoIndex) {
      program_.tensors[tensor].layer = into_layer;
      program_.tensors[tensor].fused = true;
    }
  }

  bool can_absorb(const Kernel& reader, std::size_t input) const {
    const ValueId id = reader.inputs[input].value;
    if (!reader.fusable || input < reader.head_inputs() || !may_vanish(id)) return false;
    if (!junctions_.empty() && uses_[id].writers.front() < junctions_.back()) return false;
    const Kernel& writer = plan_.kernels[uses_[id].writers.front()];
    const auto reads_it_all = [&](const View& view) {
      return view.value == id && view.is_all_of(reader.shape);
    };
    const auto recipe_inputs = std::span(reader.inputs).subspan(reader.head_inputs());
    const bool retypes =
        reader.only_moves() && plan_.values[reader.output.value].type != plan_.values[id].type;
    return writer.fusable && writer.core == reader.core && writer.band == reader.band &&
           !writer.inputs.empty() && !(writer.head && (reader.head || retypes)) &&
           writer.output.is_all_of(writer.shape) &&
           (writer.shape == reader.shape || is_shapeless(writer) ||
            (is_shapeless(reader) && reader.inputs.size() == 1)) &&
           std::ranges::count_if(recipe_inputs, reads_it_all) == uses_[id].reads &&
           reader.inputs.size() + writer.inputs.size() <= kMostInputs &&
           reader.recipe.steps().size() + writer.recipe.steps().size() <= kMostSteps &&
           reader.recipe.table_bytes() + writer.recipe.table_bytes() <=
               MemoryMap(program_.machine).largest_table(reader.core);
  }

  bool absorb_writer(Kernel& reader, std::size_t input) {
    if (!can_absorb(reader, input)) return false;
    const ValueId id = reader.inputs[input].value;
    const std::size_t position = uses_[id].writers.front();
    Kernel writer = plan_.kernels[position];
    if (writer.shape != reader.shape) {
      is_shapeless(writer) ? reshape(writer, reader.shape) : reshape(reader, writer.shape);
    }
    Kernel merged = merge(writer, reader, id);
    remove(position, merged.layer);
    for (const View& view : reader.inputs) --uses_[view.value].reads;
    for (const View& view : merged.inputs) ++uses_[view.value].reads;
    reader = std::move(merged);
    return true;
  }

  /// The time of a head goes to that head's layer, which has its MACs.
  static Kernel merge(const Kernel& writer, const Kernel& reader, ValueId between) {
    const Kernel& leader = writer.head ? writer : reader;
    Kernel merged = leader;
    merged.output = reader.output;
    merged.inputs.resize(leader.head_inputs());
    merged.recipe = {};
    const auto term_for = [&](const View& view) {
      auto found = std::find(
          merged.inputs.begin() + std::ssize(std::span(merged.inputs).first(leader.head_inputs())),
          merged.inputs.end(), view);
      if (found == merged.inputs.end()) found = merged.inputs.insert(found, view);
      return Term{Term::Kind::kInput, static_cast<int>(found - merged.inputs.begin())};
    };
    const auto terms_of = [&](const Kernel& kernel, Term in_between) {
      std::vector<Term> terms(kernel.head_inputs());
      for (const View& view : std::span(kernel.inputs).subspan(kernel.head_inputs())) {
        terms.push_back(view.value == between ? in_between : term_for(view));
      }
      return terms;
    };
    const std::vector<Term> first = terms_of(writer, {});
    Term result = writer.head ? kSums : first.front();
    if (!writer.recipe.empty()) result = merged.recipe.extend(writer.recipe, first);
    const std::vector<Term> second = terms_of(reader, result);
    if (!reader.recipe.empty()) merged.recipe.extend(reader.recipe, second);
    return merged;
  }

  void finish(Kernel& kernel) const {
    if (!kernel.fusable) return;
    kernel.recipe.fold_clamps();
    // A DMA unit moves only boxes, so the vector unit does the rest.
    if (kernel.only_moves() && !kernel.inputs.empty() && !kernel.inputs.front().is_box()) {
      kernel.recipe.move({Term::Kind::kInput, 0, plan_.values[kernel.output.value].type});
    }
    // An EV core's operands are whole in one memory, so it can fill its lanes whatever the shape.
    if (kernel.core == PlaceKind::kEv && is_shapeless(kernel)) {
      reshape(kernel, {1, 1, 1, volume(kernel.shape)});
    }
  }

  /// One multicast then serves all the tiles, which would otherwise each read DRAM.
  void carry_constants(Kernel& kernel) const {
    const Machine& machine = program_.machine;
    if (kernel.head || kernel.recipe.empty() || kernel.core != PlaceKind::kTile ||
        machine.dma.engines == 0) {
      return;
    }
    std::int64_t room = MemoryMap(machine).largest_table(kernel.core) - kernel.recipe.table_bytes();
    for (std::size_t i = 0; i < kernel.inputs.size(); ++i) {
      const View& view = kernel.inputs[i];
      const Value& value = plan_.values[view.value];
      const bool is_shared =
          pixels(view.frame) == 1 && pixels(kernel.shape) > 1 && !view.by_address;
      if (!is_shared || !value.constant || !uses_[view.value].writers.empty() ||
          aligned(value.bytes()) > room) {
        continue;
      }
      room -= aligned(value.bytes());
      kernel.carried[i] = value.constant->storage();
    }
  }

  Plan& plan_;
  Program& program_;
  std::vector<Uses> uses_;  ///< By value.
  std::vector<bool> gone_;  ///< By kernel.
  /// Those before the kernel under way. No work moves past one, into a branch or a loop.
  std::vector<std::size_t> junctions_;
};

}  // namespace

Plan fuse(Plan plan, Program& program) {
  Fuser(plan, program).run();
  return plan;
}

}  // namespace mlasim::lowering
