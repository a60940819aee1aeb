#include "sim/generate/shrink.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <sstream>
#include <tuple>

#include "isa/program/assembly.hpp"
#include "kernels/core/error.hpp"
#include "models/soc/simulate.hpp"
#include "sim/generate/edits.hpp"
#include "sim/generate/simplify.hpp"

namespace mlasim {
namespace {

using namespace generation;

/// Instructions, ports and buffers, bytes moved, bytes of data, then letters in the instructions.
using Cost = std::tuple<std::size_t, std::size_t, std::int64_t, std::uint64_t, std::size_t>;

Cost cost_of(const Program& program) {
  std::int64_t moved = 0;
  std::size_t letters = 0;
  for (const Stream& stream : program.streams) {
    for (const Instruction& instruction : stream.instructions) {
      for (const Access& access : Footprint(instruction.operation)) moved += access.traffic.count;
      letters += to_string(instruction.operation).size() + instruction.wait.count;
    }
  }
  std::uint64_t data = 0;
  for (const Constant& constant : program.constants) data += constant.size;
  return {instruction_count(program),
          program.inputs.size() + program.outputs.size() + program.buffers.size(), moved, data,
          letters};
}

class Shrinker {
 public:
  Shrinker(const Program& program, const std::vector<Tensor>& inputs, const ShrinkOptions& options)
      : inputs_(inputs), options_(options), result_{program}, cost_(cost_of(program)) {}

  Shrunk run() && {
    for (std::optional<Cost> before; before != cost_ && !result_.out_of_tests;) {
      before = cost_;
      drop_steps();
      fix_inputs();
      cut(declaration_count, with_declarations);
      cut(instruction_count, with_instructions);
      cut(tie_count, with_ties);
      if (before == cost_) simplify();
    }
    return std::move(result_);
  }

 private:
  struct Found {
    std::size_t index = 0;
    Program program;
  };

  std::vector<Tensor> inputs_of(const Program& program) const {
    return program.inputs.empty() ? std::vector<Tensor>{} : inputs_;
  }

  bool is_legal(const Program& program) const {
    if (program.streams.empty()) return false;  // It would show nothing of the failure.
    const Host host{.inputs = [&](int) { return inputs_; }};
    return !simulate(program, program.machine, host, {.loop_limit = loop_limit_}).fault;
  }

  /// What `make` gives, unless that is nothing, is not legal, or is known to pass.
  std::optional<Program> candidate(const std::function<std::optional<Program>()>& make) const {
    try {
      std::optional<Program> program = make();
      if (program) program = without_notes(std::move(*program));
      if (program && !passed_.contains(fingerprint(*program)) && is_legal(*program)) return program;
      return std::nullopt;
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  static std::size_t fingerprint(const Program& program) {
    std::ostringstream text;
    disassemble(program, text);
    return std::hash<std::string_view>{}(text.view());
  }

  /// The first of `count` candidates that fails. It becomes the result if it is the smallest yet.
  std::optional<Found> search(std::size_t count,
                              const std::function<std::optional<Program>(std::size_t)>& make) {
    for (std::size_t next = 0; next < count;) {
      const auto left = static_cast<std::size_t>(options_.most_tests - result_.tests);
      result_.out_of_tests = left == 0;
      if (result_.out_of_tests) break;
      std::vector<std::size_t> indices;
      std::vector<Program> programs;
      for (; next < count && programs.size() < std::min(options_.batch, left); ++next) {
        if (auto program = candidate([&] { return make(next); })) {
          indices.push_back(next);
          programs.push_back(std::move(*program));
        }
      }
      result_.tests += std::ssize(programs);
      const std::optional<std::size_t> failing = options_.first_failing(programs);
      for (std::size_t i = 0; i < failing.value_or(programs.size()); ++i) {
        passed_.insert(fingerprint(programs[i]));
      }
      if (!failing) continue;
      offer(programs[*failing]);
      return Found{indices[*failing], std::move(programs[*failing])};
    }
    return std::nullopt;
  }

  void offer(const Program& program) {
    const Cost cost = cost_of(program);
    if (cost >= cost_) return;
    cost_ = cost;
    result_.program = program;
    if (options_.on_progress) options_.on_progress(program);
  }

  /// Delta debugging: splits what is left into ever more chunks, and tries each chunk alone, then
  /// all but each. The last goes first, since nothing depends on it.
  void minimize(std::size_t count, const std::function<Program(const Selection&)>& make) {
    std::vector<std::size_t> left(count);
    std::iota(left.begin(), left.end(), std::size_t{0});
    for (std::size_t chunks = 1; !left.empty() && !result_.out_of_tests;) {
      const auto chosen = [&](std::size_t trial) {
        const bool alone = trial < chunks;
        const std::size_t chunk = alone ? trial : 2 * chunks - 1 - trial;
        Selection kept(count);
        for (std::size_t i = 0; i < left.size(); ++i) {
          kept[left[i]] = (i * chunks / left.size() == chunk) == alone;
        }
        return kept;
      };
      const auto found = search(2 * chunks, [&](std::size_t trial) {
        return chunks == 1 && trial == 0 ? std::nullopt : std::optional(make(chosen(trial)));
      });
      if (found) {
        const Selection kept = chosen(found->index);
        std::erase_if(left, [&](std::size_t item) { return !kept[item]; });
        chunks = found->index < chunks ? 1 : chunks - 1;
        chunks = std::clamp<std::size_t>(chunks, 1, std::max<std::size_t>(left.size(), 1));
      } else if (chunks < left.size()) {
        chunks = std::min(2 * chunks, left.size());
      } else {
        break;
      }
    }
  }

  void drop_steps() {
    const Replay replay(result_.program, inputs_of(result_.program));
    // A cut can make a loop endless, and should not take long to show it.
    loop_limit_ = std::max(loop_limit_, 16 * static_cast<std::int64_t>(replay.size()));
    const Selection all(replay.size(), true);
    // If this passes, the failure needs what a replay leaves out, and only cuts will do.
    if (!search(1, [&](std::size_t) { return replay.rebuild(all); })) return;
    minimize(replay.size(), [&](const Selection& kept) { return replay.rebuild(kept); });
  }

  void fix_inputs() {
    if (result_.program.inputs.empty()) return;
    search(1, [&](std::size_t) { return with_inputs_fixed(result_.program, inputs_); });
  }

  void cut(std::size_t (*count)(const Program&), Program (*with)(Program, const Selection&)) {
    const Program program = without_notes(result_.program);
    minimize(count(program), [&](const Selection& kept) { return with(program, kept); });
  }

  // The last step goes first, since what feeds it can then shrink too.
  void simplify() {
    for (std::size_t from_end = 1; !result_.out_of_tests;) {
      const Replay replay(result_.program, inputs_of(result_.program));
      if (from_end > replay.size()) return;
      if (!simplify_step(replay, replay.size() - from_end)) ++from_end;
    }
  }

  /// Each change is tried with the earlier loads of data made anew, to fit it, and then without.
  bool simplify_step(const Replay& replay, std::size_t step) {
    const Selection all(replay.size(), true);
    Selection reloaded = all;
    for (std::size_t i = 0; i < step; ++i) {
      const auto* const copy = std::get_if<Copy>(&replay.operation(i));
      reloaded[i] = copy == nullptr || copy->from.address.place != kDram;
    }
    const std::vector<Operation> simpler = simplifications(replay.operation(step));
    const auto make = [&](std::size_t trial) -> std::optional<Program> {
      Program program = without_notes(replay.rebuild(trial % 2 == 0 ? reloaded : all,
                                                     Replay::Change{step, simpler[trial / 2]}));
      if (cost_of(program) >= cost_) return std::nullopt;
      return program;
    };
    return search(2 * simpler.size(), make).has_value();
  }

  const std::vector<Tensor>& inputs_;
  const ShrinkOptions& options_;
  Shrunk result_;
  Cost cost_;
  std::int64_t loop_limit_ = 10'000;
  std::set<std::size_t> passed_;
};

}  // namespace

Shrunk shrink(const Program& program, const std::vector<Tensor>& inputs,
              const ShrinkOptions& options) {
  return Shrinker(program, inputs, options).run();
}

}  // namespace mlasim
