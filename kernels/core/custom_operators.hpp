#pragma once

// The operators whose code the user supplies, for the whole process. A model names them, and only
// its user puts them here.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/custom_call.hpp"

namespace mlasim {

/// The most that one call may cost: what the instruction that makes it can hold.
constexpr std::int64_t kMostCustomCycles = 0xFFFF'FFFF;

struct CustomOperator {
  /// Gives a tensor for each of the call's outputs, or refuses. Calls come from any thread, but one
  /// at a time. A check makes each twice, so equal inputs must give equal results.
  std::function<std::vector<Tensor>(const CustomCall& call, std::span<const Tensor> inputs)> run;
  /// How many cycles a call takes. May be left empty.
  std::function<std::int64_t(const CustomCall& call)> cycles;
};

/// Replaces any operator of the same name.
void register_custom_operator(const std::string& name, CustomOperator op);
/// Refuses a name that is not registered, and lists those that are.
void require_custom_operator(const std::string& name);

/// Sets the cost of every call to a registered operator, whatever it or a model says.
void set_custom_cycles(const std::string& name, std::int64_t cycles);
/// The first of these that there is: the cost that was set, the model's, and the operator's own.
std::optional<std::int64_t> custom_cycles(const CustomCall& call,
                                          std::optional<std::int64_t> by_model);

/// Refuses an operator that is not registered, that fails, or that gives other results than the
/// call declares.
std::vector<Tensor> run_custom(const CustomCall& call, std::span<const Tensor> inputs);

}  // namespace mlasim
