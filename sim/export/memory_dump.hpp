#pragma once

// What $writememh wrote, or raw bytes, as writes.

#include <cstdint>
#include <filesystem>
#include <optional>

#include "sim/export/placement.hpp"
#include "sim/trace/event.hpp"

namespace mlasim::stimulus {

class MemoryDump {
 public:
  /// Whether `path` ends in .bin or .hex, or is a file that starts as hex does.
  static bool is_dump(const std::filesystem::path& path);

  explicit MemoryDump(const std::filesystem::path& path);

  /// Gives `sink` the dump of a memory that holds a tensor at `placement`. Its first word is at
  /// `origin`. Without that, it is at 0 if the dump has @addresses or reaches the tensor's end from
  /// there, and otherwise at the tensor's base. Returns the origin that was used.
  std::int64_t replay(const Placement& placement, std::optional<std::int64_t> origin,
                      trace::EventSink& sink) const;

 private:
  void replay_hex(WordFormat word, std::int64_t origin, trace::EventSink& sink) const;

  SharedBytes file_;
  bool is_binary_;
  bool has_addresses_ = false;
  std::int64_t words_ = 0;
  int word_bytes_ = 0;  ///< Of the widest.
  std::size_t fewest_digits_ = SIZE_MAX;
  std::size_t most_digits_ = 0;
};

}  // namespace mlasim::stimulus
