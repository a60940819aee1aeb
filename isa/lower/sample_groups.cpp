#include "isa/lower/sample_groups.hpp"

#include <map>
#include <span>
#include <utility>

#include "isa/lower/memory_map.hpp"
#include "isa/lower/split.hpp"

namespace mlasim::lowering {
namespace {

using Kernels = std::span<const Kernel>;

template <class SomeKernel, class Visit>
void for_each_view(SomeKernel& kernel, Visit visit) {
  for (auto& input : kernel.inputs) visit(input);
  visit(kernel.output);
}

/// Whether each of `samples` is computed from that sample alone.
bool is_separable(const Kernel& kernel, std::int64_t samples) {
  bool separable = kernel.shape[kBatch] == samples && kernel.head_inputs() <= 1;
  for_each_view(kernel, [&](const View& view) {
    separable =
        separable && !view.by_address && (view.repeats[kBatch] || view.frame[kBatch] == samples);
  });
  return separable;
}

/// How a run of kernels uses a value.
struct Life {
  std::size_t first = 0;
  std::size_t last = 0;
  std::int64_t uses = 0;
  bool by_sample = true;
};

std::map<ValueId, Life> lives_in(Kernels kernels) {
  std::map<ValueId, Life> lives;
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    for_each_view(kernels[k], [&](const View& view) {
      Life& life = lives.try_emplace(view.value, Life{k}).first->second;
      life.last = k;
      ++life.uses;
      life.by_sample = life.by_sample && !view.repeats[kBatch];
    });
  }
  return lives;
}

class Grouper {
 public:
  Grouper(Plan& plan, const Machine& machine)
      : plan_(plan), machine_(machine), uses_(plan.values.size()) {}

  void run() {
    const std::vector<Kernel> all = std::exchange(plan_.kernels, {});
    for (const auto& [value, life] : lives_in(all)) uses_[value] = life.uses;
    for (auto first = all.begin(); first != all.end();) {
      const std::int64_t samples = first->shape[kBatch];
      const auto end = std::find_if_not(first, all.end(), [&](const Kernel& kernel) {
        // Later groups may still need what a variable or a state held before.
        const Value& output = plan_.values[kernel.output.value];
        return is_separable(kernel, samples) && !output.is_variable && !output.constant;
      });
      if (end == first) {
        plan_.kernels.push_back(*first++);
      } else {
        add({std::exchange(first, end), end});
      }
    }
  }

 private:
  void add(Kernels kernels) {
    const std::int64_t samples = kernels.front().shape[kBatch];
    const std::size_t halved = samples > 1 ? kernels_to_halve(kernels) : 0;
    if (halved > 0) {
      add(for_samples(kernels.first(halved), 0, samples - samples / 2));
      add(for_samples(kernels.first(halved), samples - samples / 2, samples / 2));
    }
    const Kernels whole = kernels.subspan(halved);
    plan_.kernels.insert(plan_.kernels.end(), whole.begin(), whole.end());
  }

  bool may_be_in_l1(ValueId id) const {
    const Value& value = plan_.values[id];
    return !value.is_kept() && !value.joins_groups;
  }

  /// The bytes that the fullest tile holds while each kernel runs.
  std::vector<std::int64_t> l1_demand(Kernels kernels, std::int64_t samples) const {
    const std::map<ValueId, Life> lives = lives_in(kernels);
    std::vector<std::int64_t> demand(kernels.size());
    for (Kernel kernel : kernels) {
      if (!may_be_in_l1(kernel.output.value) || kernel.core != PlaceKind::kTile) continue;
      kernel.shape[kBatch] = samples;
      const std::int64_t bytes = volume(largest_share(split_rows_and_columns(kernel, machine_))) *
                                 size_of(plan_.values[kernel.output.value].type);
      const Life& life = lives.at(kernel.output.value);
      for (std::size_t k = life.first; k <= life.last; ++k) demand[k] += aligned(bytes);
    }
    return demand;
  }

  /// All that overflow, and then on to where the least has to move: what is handed over goes out
  /// and comes back, and the weights of each further kernel are streamed once more.
  std::size_t kernels_to_halve(Kernels kernels) const {
    const std::int64_t room = MemoryMap(machine_).l1_activations.size();
    const std::vector<std::int64_t> together = l1_demand(kernels, kernels.front().shape[kBatch]);
    const std::vector<std::int64_t> alone = l1_demand(kernels, 1);
    std::size_t count = kernels.size();
    while (count > 0 && (together[count - 1] <= room || alone[count - 1] > room)) --count;
    if (count == 0) return 0;

    const std::map<ValueId, Life> lives = lives_in(kernels);
    std::map<std::int64_t, std::size_t> by_cost;
    for (std::int64_t weights = 0; count <= kernels.size(); ++count) {
      std::int64_t cost = weights;
      for (const auto& [id, life] : lives) {
        const bool outlives = life.last >= count || life.uses < uses_[id];
        if (may_be_in_l1(id) && life.first < count && outlives) {
          cost += 2 * plan_.values[id].bytes();
        }
      }
      by_cost.emplace(cost, count);
      if (count < kernels.size()) weights += kernels[count].weight_bytes();
    }
    return by_cost.begin()->second;
  }

  /// A value that only these kernels use is replaced by one that holds only these samples.
  std::vector<Kernel> for_samples(Kernels kernels, std::int64_t first, std::int64_t count) {
    const std::int64_t samples = kernels.front().shape[kBatch];
    std::map<ValueId, ValueId> replacements;
    for (const auto& [id, life] : lives_in(kernels)) {
      if (!may_be_in_l1(id) || life.uses < uses_[id] || !life.by_sample) {
        plan_.values[id].joins_groups = true;
        continue;
      }
      Value part = plan_.values[id];
      part.elements = part.elements / samples * count;
      part.first_sample += first;
      part.all_samples = part.all_samples.value_or(samples);
      replacements[id] = static_cast<ValueId>(plan_.values.size());
      plan_.values.push_back(part);
      uses_.push_back(life.uses);
    }

    std::vector<Kernel> copies(kernels.begin(), kernels.end());
    for (Kernel& kernel : copies) {
      kernel.shape[kBatch] = count;
      for_each_view(kernel, [&](View& view) {
        if (const auto replaced = replacements.find(view.value); replaced != replacements.end()) {
          view.value = replaced->second;
          view.frame[kBatch] = count;
        } else if (!view.repeats[kBatch]) {
          view.origin[kBatch] += first;
        }
      });
    }
    return copies;
  }

  Plan& plan_;
  const Machine& machine_;
  std::vector<std::int64_t> uses_;  ///< By value, before any kernel was copied.
};

}  // namespace

Plan group_samples(Plan plan, const Machine& machine) {
  for (std::size_t k = 0; k < plan.kernels.size(); ++k) plan.kernels[k].original = k;
  Grouper(plan, machine).run();
  return plan;
}

}  // namespace mlasim::lowering
