#include "kernels/core/cancellation.hpp"

#include <utility>

namespace mlasim {
namespace {

thread_local std::stop_token current;

}  // namespace

CancellationScope::CancellationScope(std::stop_token token)
    : outer_(std::exchange(current, std::move(token))) {}

CancellationScope::~CancellationScope() { current = std::move(outer_); }

std::stop_token cancellation_token() { return current; }

void check_cancellation() {
  if (current.stop_requested()) throw Cancelled();
}

}  // namespace mlasim
