#include "models/datapath/elementwise.hpp"
#include "models/datapath/execute.hpp"

namespace mlasim::datapath {
namespace {

/// Sets each output i to the entry `index_of(i)`.
template <class IndexOf>
void look_up(const std::byte* entries, Target output, int count, IndexOf index_of) {
  const auto copy = [=]<class Entry>(Entry) {
    for (int i = 0; i < count; ++i) {
      store(load<Entry>(entries + index_of(i) * sizeof(Entry)), output.at(i));
    }
  };
  const int size = size_of(output.type);
  if (size == 1) return copy(std::uint8_t{});
  if (size == 2) return copy(std::uint16_t{});
  if (size == 4) return copy(std::uint32_t{});
  copy(std::uint64_t{});
}

}  // namespace

void execute(const Table& table, Memory& memory) {
  const std::int64_t last = table.count - 1;
  const std::byte* const entries =
      view(memory, table.entries, (last + 1) * size_of(table.output.type));
  const ElementType type = table.input.type;
  const int offset = type == ElementType::kInt8 ? 128 : 0;
  const bool has_every_byte =
      (type == ElementType::kInt8 || type == ElementType::kUint8) && table.count >= Table::kEntries;

  Strip<std::int64_t> strip;
  const auto look_up_strip = [&](Source input, Source /*unread*/, Target output, int count) {
    if (has_every_byte) {
      return look_up(entries, output, count,
                     [=](int i) { return load<std::uint8_t>(input.at(i)) ^ offset; });
    }
    look_up(entries, output, count, [=, indices = strip.read(input, count)](int i) {
      return std::clamp<std::int64_t>(indices[i] + offset, 0, last);
    });
  };
  for_each_strip(memory, table.shape, &table.input, kUnread, table.output, look_up_strip);
}

}  // namespace mlasim::datapath
