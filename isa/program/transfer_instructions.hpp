#pragma once

// What a DMA unit does.

#include "isa/program/operands.hpp"

namespace mlasim {

struct Copy {
  static constexpr auto kName = "copy";
  static constexpr auto kUnit = UnitKind::kDma;
  static constexpr auto kHelp = "Moves bytes. A rectangle of tiles as destination is a multicast.";

  Extents shape{1, 1, 1, 1};
  Pattern from;
  Pattern to;

  static void fields(auto& self, auto&& field) {
    field("shape", self.shape, "runs along three axes, then bytes in a run");
    field("from", self.from, "the source");
    field("to", self.to, "the destination");
  }
  bool operator==(const Copy&) const = default;
};

struct Fill {
  static constexpr auto kName = "fill";
  static constexpr auto kUnit = UnitKind::kDma;
  static constexpr auto kHelp = "Writes a constant, reading nothing. It can be a multicast too.";

  Extents shape{1, 1, 1, 1};
  Pattern to;
  std::uint32_t value = 0;

  static void fields(auto& self, auto&& field) {
    field("shape", self.shape, "runs along three axes, then bytes in a run");
    field("to", self.to, "the destination");
    field("value", self.value, "four bytes, lowest first, repeated from the start of each run");
  }
  bool operator==(const Fill&) const = default;
};

/// The fields of a transfer that picks rows of a table by index.
struct IndexedTransfer {
  std::uint32_t count = 1;
  std::uint32_t row_bytes = 1;
  LocalAddress indices;
  Address table;
  std::uint32_t table_rows = 1;
  std::uint32_t table_stride = 0;
  Address packed;

  static void fields(auto& self, auto&& field) {
    field("count", self.count, "how many rows to move");
    field("row_bytes", self.row_bytes, "bytes in each");
    field("indices", self.indices, "an int32 for each");
    field("table", self.table, "the table's row 0");
    field("table_rows", self.table_rows, "an index below 0, or of this or more, is a fault");
    field("table_stride", self.table_stride, "bytes between the table's rows");
    field("packed", self.packed, "the moved rows, back to back");
  }
  bool operator==(const IndexedTransfer&) const = default;
};

struct Gather : IndexedTransfer {
  static constexpr auto kName = "gather";
  static constexpr auto kUnit = UnitKind::kDma;
  static constexpr auto kHelp = "packed[i] = table[indices[i]].";
};

struct Scatter : IndexedTransfer {
  static constexpr auto kName = "scatter";
  static constexpr auto kUnit = UnitKind::kDma;
  static constexpr auto kHelp = "table[indices[i]] = packed[i], for i in ascending order.";
};

struct HostCall {
  static constexpr auto kName = "host";
  static constexpr auto kUnit = UnitKind::kDma;
  static constexpr auto kHelp =
      "Has the host run a user's custom operator, whose operands lie back to back, as its results "
      "do.";

  std::uint32_t call = 0;
  Address operands;
  std::uint32_t operand_bytes = 0;
  Address results;
  std::uint32_t result_bytes = 0;
  std::uint32_t cycles = 0;

  static void fields(auto& self, auto&& field) {
    field("call", self.call, "which of the program's custom calls");
    field("operands", self.operands, "the first operand");
    field("operand_bytes", self.operand_bytes, "bytes in them all");
    field("results", self.results, "the first result");
    field("result_bytes", self.result_bytes, "bytes in them all");
    field("cycles", self.cycles, "how long the user says that it takes");
  }
  bool operator==(const HostCall&) const = default;
};

}  // namespace mlasim
