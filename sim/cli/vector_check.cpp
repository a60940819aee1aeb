#include "sim/cli/vector_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <list>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/export/memory_dump.hpp"
#include "sim/export/tensor_check.hpp"
#include "sim/trace/ending.hpp"
#include "sim/trace/files.hpp"
#include "sim/trace/numbers.hpp"

namespace mlasim::cli {
namespace {

using namespace stimulus;

/// That of --tensor, or else every output.
std::vector<const PlacedTensor*> chosen_tensors(const Arguments& arguments,
                                                const Manifest& manifest) {
  const std::optional<std::string> role = arguments.text("tensor");
  std::vector<const PlacedTensor*> chosen;
  std::vector<std::string_view> roles;
  for (const PlacedTensor& tensor : manifest.tensors) {
    roles.emplace_back(tensor.role);
    if (role ? tensor.role == lower_case(*role) : tensor.role.starts_with("output")) {
      chosen.push_back(&tensor);
    }
  }
  require(!chosen.empty(), "{} has no {}; it has: {}", arguments.operand(), role.value_or("output"),
          fmt::join(roles, ", "));
  return chosen;
}

std::optional<std::int64_t> chosen_dump_base(const Arguments& arguments) {
  constexpr std::uint64_t kFar = std::uint64_t{1} << 60;
  const std::optional<std::string> text = arguments.text("dump-base");
  if (!text) return std::nullopt;
  const std::uint64_t base = trace::to_unsigned(*text).value_or(kFar + 1);
  require(base <= kFar, "--dump-base takes an address such as 0x4000, not '{}'", *text);
  return base;
}

void check_dump(const Arguments& arguments, const ExportedFolder& folder,
                trace::Comparison& comparison) {
  require(!arguments.has("memory"), "--memory is for bus writes, but a dump is of one memory");
  const MemoryDump dump(arguments.operands()[1]);
  for (const PlacedTensor* tensor : chosen_tensors(arguments, folder.manifest())) {
    WrittenWindow written(tensor->placement, "");
    const std::int64_t start = dump.replay(tensor->placement, chosen_dump_base(arguments), written);
    const std::string note =
        fmt::format("the dump is taken to start at {:#x}; if it does not, give --dump-base", start);
    if (!arguments.has("dump-base") && std::ranges::count(comparison.notes, note) == 0) {
      comparison.notes.push_back(note);
    }
    check_tensor(folder, *tensor, written, /*in_time=*/false, comparison);
  }
}

/// The bytes that are written outside all the tensors that are checked.
struct StrayWrites {
  void add(const trace::Event& write, std::span<const PlacedTensor* const> tensors) {
    for (std::size_t i = 0; i < write.bytes.size(); ++i) {
      const std::uint64_t address = write.address + i;
      const auto holds = [&](const PlacedTensor* tensor) {
        return address - tensor->placement.base <
               static_cast<std::uint64_t>(tensor->placement.bytes);
      };
      if (!write.bytes[i].enabled || std::ranges::any_of(tensors, holds)) continue;
      if (bytes++ == 0) first = fmt::format("{}:{:#x}", write.memory, address);
    }
  }

  std::int64_t bytes = 0;
  std::string first;
};

void fail_early_end(const char* why, trace::Comparison& comparison) {
  comparison.notes.push_back(fmt::format("{}, so later writes may be missing", why));
  if (comparison.values.first) return;
  ++comparison.values.failures;
  comparison.values.first = {.kind = trace::DivergenceKind::kCut, .message = why};
}

/// The writes may come from a pipe, so one pass serves every tensor.
void check_writes(const Arguments& arguments, const ExportedFolder& folder,
                  trace::Comparison& comparison) {
  require(!arguments.has("dump-base"), "--dump-base is for a .hex or .bin dump");
  const bool in_dram = folder.manifest().kind == Manifest::Kind::kProgram;
  const std::string memory = lower_case(arguments.text("memory").value_or(in_dram ? "dram" : ""));
  const std::vector<const PlacedTensor*> tensors = chosen_tensors(arguments, folder.manifest());
  std::list<WrittenWindow> windows;
  for (const PlacedTensor* tensor : tensors) {
    windows.emplace_back(tensor->placement, memory);
  }

  const auto source = trace::TraceFile{arguments.operands()[1], arguments.text("map")}.open();
  bool ended = false;
  bool stopped = false;
  StrayWrites strays;
  for (trace::Event event; source->next(event);) {
    ended = event.kind == trace::EventKind::kEnd;
    for (WrittenWindow& window : windows) window.put(event);
    stopped = ended && trace::has_stopped(event);
    if (event.kind == trace::EventKind::kWrite && (memory.empty() || event.memory == memory)) {
      strays.add(event, tensors);
    }
  }
  auto window = windows.begin();
  for (const PlacedTensor* tensor : tensors) {
    check_tensor(folder, *tensor, *window++, /*in_time=*/true, comparison);
  }
  if (strays.bytes > 0) {
    comparison.notes.push_back(
        fmt::format("writes outside the vector were not checked: {}, the first at {}",
                    counted(strays.bytes, "byte"), strays.first));
  }
  if (!ended) fail_early_end("the trace was cut: it has no end line", comparison);
  if (stopped) fail_early_end("the trace is of a run that stopped early", comparison);
}

}  // namespace

std::vector<Option> vector_check_options() {
  return {{"tensor", "ROLE", "if EXPECTED is an exported folder: what to check (default output)"},
          {"memory", "NAME", "which memory of a trace holds it"},
          {"dump-base", "ADDRESS", "where a .hex or .bin dump of that memory starts"}};
}

bool names_vectors(const Arguments& arguments) {
  const std::filesystem::path expected = arguments.operand();
  std::error_code ignored;
  if (expected.extension() == ".json" || std::filesystem::is_directory(expected, ignored)) {
    return true;
  }
  arguments.forbid(vector_check_options(), "needs a folder that mlasim export wrote as EXPECTED");
  return false;
}

trace::Comparison check_vectors(const Arguments& arguments) {
  arguments.forbid(
      {"expected-map", "tolerance", "align", "mask", "ignore", "bus", "reads", "context"},
      fmt::format("is for two traces, but {} is an export", arguments.operand()));
  const ExportedFolder folder(arguments.operand());
  require(folder.manifest().kind != Manifest::Kind::kLayers,
          "{0} holds several layers; name one's folder, such as {0}/layer_0", arguments.operand());
  trace::Comparison comparison;
  const bool is_dump = !arguments.has("map") && MemoryDump::is_dump(arguments.operands()[1]);
  (is_dump ? check_dump : check_writes)(arguments, folder, comparison);
  return comparison;
}

}  // namespace mlasim::cli
