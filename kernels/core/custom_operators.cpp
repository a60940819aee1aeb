#include "kernels/core/custom_operators.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "kernels/core/error.hpp"

namespace mlasim {
namespace {

struct Entry {
  CustomOperator op;
  std::optional<std::int64_t> cycles;
};

struct Registry {
  std::mutex mutex;  ///< Is held through each call too, so users' code need not be thread-safe.
  std::map<std::string, Entry> entries;

  Entry& find(const std::string& name) {
    if (const auto found = entries.find(name); found != entries.end()) return found->second;
    std::vector<std::string> names;
    names.reserve(entries.size());
    for (const auto& entry : entries) names.push_back(entry.first);
    refuse("custom operator '{}' is not registered; {}", name,
           names.empty() ? "give its library or its C source with --custom FILE"
                         : fmt::format("those that are: {}", fmt::join(names, ", ")));
  }
};

Registry& registry() {
  static Registry instance;
  return instance;
}

std::int64_t checked_cost(const std::string& name, std::int64_t cycles) {
  require(cycles >= 0 && cycles <= kMostCustomCycles,
          "custom operator '{}' must cost from 0 to {} cycles, not {}", name, kMostCustomCycles,
          cycles);
  return cycles;
}

void require_declared(const std::vector<Tensor>& results, const std::vector<TensorInfo>& declared) {
  require(results.size() == declared.size(), "it gave {} results, but {} are declared",
          results.size(), declared.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    require(results[i].type() == declared[i].type && results[i].shape() == declared[i].shape,
            "its result {} is {} {}, but is declared as {} {}", i, name_of(results[i].type()),
            to_string(results[i].shape()), name_of(declared[i].type), to_string(declared[i].shape));
  }
}

}  // namespace

void register_custom_operator(const std::string& name, CustomOperator op) {
  require(!name.empty() && op.run, "a custom operator needs a name and a function");
  const std::scoped_lock lock(registry().mutex);
  registry().entries[name] = {std::move(op), std::nullopt};
}

void require_custom_operator(const std::string& name) {
  const std::scoped_lock lock(registry().mutex);
  registry().find(name);
}

void set_custom_cycles(const std::string& name, std::int64_t cycles) {
  const std::scoped_lock lock(registry().mutex);
  registry().find(name).cycles = checked_cost(name, cycles);
}

std::optional<std::int64_t> custom_cycles(const CustomCall& call,
                                          std::optional<std::int64_t> by_model) {
  const std::scoped_lock lock(registry().mutex);
  if (by_model) checked_cost(call.name, *by_model);
  // A model that states the cost can be compiled and timed without the code.
  if (by_model && !registry().entries.contains(call.name)) return by_model;
  const Entry& entry = registry().find(call.name);
  if (entry.cycles) return entry.cycles;
  if (by_model || !entry.op.cycles) return by_model;
  return checked_cost(call.name, entry.op.cycles(call));
}

std::vector<Tensor> run_custom(const CustomCall& call, std::span<const Tensor> inputs) {
  const std::scoped_lock lock(registry().mutex);
  const Entry& entry = registry().find(call.name);
  return within(fmt::format("custom operator '{}'", call.name), [&] {
    std::vector<Tensor> results = entry.op.run(call, inputs);
    require_declared(results, call.outputs);
    return results;
  });
}

}  // namespace mlasim
