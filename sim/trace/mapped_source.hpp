#pragma once

#include "sim/trace/event.hpp"

namespace mlasim::trace {

/// A waveform or a log. Its map says what it is meant to show, even if that never happens.
class MappedSource : public EventSource {
 public:
  virtual bool has_retire_rule() const = 0;
};

inline bool has_retire_rule(const EventSource& source) {
  const auto* const mapped = dynamic_cast<const MappedSource*>(&source);
  return mapped != nullptr && mapped->has_retire_rule();
}

}  // namespace mlasim::trace
