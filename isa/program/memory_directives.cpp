// The directives that put something in a memory: .buffer, .input, .output and .data.

#include <algorithm>
#include <bit>
#include <cmath>

#include "isa/program/program_draft.hpp"
#include "isa/program/reading.hpp"
#include "isa/program/topology.hpp"
#include "kernels/core/named_file.hpp"
#include "kernels/core/small_float.hpp"

namespace mlasim {
namespace {

using List = ProgramPart::List;

constexpr std::uint64_t kBufferAlignment = 64;
constexpr std::int64_t kMaxArrayBytes = std::int64_t{1} << 31;

void claim(ProgramDraft& draft, Place place, std::uint64_t offset, std::uint64_t size) {
  for_each_in(place, [&](Place memory) {
    draft.memory_ends[memory] = std::max(draft.memory_ends[memory], offset + size);
  });
}

std::uint64_t next_free(ProgramDraft& draft, Place place) {
  std::uint64_t end = 0;
  for_each_in(place, [&](Place memory) { end = std::max(end, draft.memory_ends[memory]); });
  return (end + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment;
}

bool at_quote(Scanner line) { return line.accept('"'); }

Tensor read_array(Scanner& line, ProgramDraft& draft) {
  const std::string name = line.name("a file");
  require(draft.read_array != nullptr, "arrays cannot be read from files here");
  Tensor array = draft.read_array(named_file(draft.source, name));
  draft.array_bytes += std::ssize(array.bytes());
  require(draft.array_bytes <= kMaxArrayBytes, "the arrays come to more than {} bytes",
          kMaxArrayBytes);
  return array;
}

void append(ProgramDraft::Data& data, std::span<const std::byte> more) {
  data.bytes.insert(data.bytes.end(), more.begin(), more.end());
}

/// A place, an address, or neither.
void read_position(Scanner& line, ProgramDraft& draft, Buffer& buffer) {
  std::optional<std::uint64_t> offset;
  const auto at_key = [&] { return Scanner(line).word_before('=').has_value(); };
  if (Scanner ahead = line; is_place_name(line.next_identifier())) {
    read(ahead, buffer.place);
    if (!ahead.accept(':')) line = ahead;
  }
  if (!line.at_end() && !at_key()) {
    Address address;
    read(line, address);
    require(address.base == Register{}, "a buffer needs a fixed address");
    buffer.place = address.place;
    offset = address.offset;
  }
  buffer.place = seen_from(draft.scope.cores, buffer.place);
  require(buffer.place != kLocal, "above any .core, a buffer needs a place such as dram");
  buffer.offset = offset ? *offset : next_free(draft, buffer.place);
}

std::uint64_t read_dram_offset(Scanner& line, const Buffer** buffer = nullptr) {
  Address address;
  const Buffer* const named = read_address(line, address);
  require(address.place == kDram && address.base == Register{},
          "ports and data need a fixed address in DRAM, as in dram:0x100");
  if (buffer != nullptr) *buffer = named;
  return address.offset;
}

void append_array(Scanner& line, ProgramDraft& draft) {
  ProgramDraft::Data& data = draft.data.back();
  const Tensor array = read_array(line, draft);
  if (const Buffer* const buffer = data.buffer) {
    require(array.type() == buffer->type, "the file holds {}, but '{}' is {}",
            name_of(array.type()), buffer->name, name_of(buffer->type));
    // The same elements in another shape are most likely a transpose.
    require(array.size() < element_count(buffer->shape) || buffer->shape.size() == 1 ||
                without_unit_axes(array.shape()) == without_unit_axes(buffer->shape),
            "the file holds {}, but '{}' is {}", to_string(array.shape()), buffer->name,
            to_string(buffer->shape));
  }
  append(data, array.bytes());
}

void append_element(Scanner& line, ElementType type, ProgramDraft::Data& data) {
  std::uint64_t bits = 0;
  if (type == ElementType::kFloat32) {
    bits = std::bit_cast<std::uint32_t>(line.real<float>());
  } else if (type == ElementType::kFloat64) {
    bits = std::bit_cast<std::uint64_t>(line.real<double>());
  } else if (is_small_float(type)) {
    const auto value = line.real<double>();
    require(!std::isfinite(value) || std::abs(value) <= greatest_finite(type),
            "{} is beyond the range of {}", value, name_of(type));
    bits = encode_float(type, value);
    const double held = decode_float(type, static_cast<std::uint16_t>(bits));
    require(std::isfinite(value) ? std::isfinite(held)
                                 : held == value || (std::isnan(held) && std::isnan(value)),
            "{} has no {}", name_of(type), value);
  } else {
    bits =
        bits_within(read_expression(line, Until::kSignedItem), least_of(type), greatest_of(type));
  }
  append(data, std::as_bytes(std::span(&bits, 1)).first(size_of(type)));
}

void append_values(Scanner& line, ProgramDraft::Data& data) {
  constexpr auto kTypes = names(ElementType{});
  std::vector<const char*> forms(kTypes.begin(), kTypes.end());
  forms.push_back("hex");
  const std::size_t form =
      choose("type", line.identifier("an element type, hex, or an .npy file in quotes"), forms);
  do {
    if (form == kTypes.size()) {
      const std::string run = line.hex_bytes();
      append(data, std::as_bytes(std::span(run)));
    } else {
      append_element(line, static_cast<ElementType>(form), data);
    }
    line.accept(',');
  } while (!line.at_end());
}

}  // namespace

void read_buffer(Scanner& line, ProgramDraft& draft) {
  const std::string symbol(line.word("a buffer's name"));
  Buffer buffer{{symbol}, kLocal};
  std::optional<Tensor> array;
  if (at_quote(line)) {
    array = read_array(line, draft);
    buffer = {{symbol, array->type(), array->shape()}, kDram};
  } else {
    read_type_and_shape(line, buffer);
  }
  read_position(line, draft, buffer);
  Keywords keywords(line);
  keywords.bind("name", buffer.name);
  keywords.read_all();

  if (array) {
    require(buffer.place == kDram, "only DRAM holds data at the start; copy it from there");
    append(draft.data.emplace_back(ProgramDraft::Data{.offset = buffer.offset, .line = draft.line}),
           array->bytes());
  }
  draft.scope.define(symbol, buffer);
  claim(draft, buffer.place, buffer.offset, buffer.byte_size());
  draft.add(List::kBuffers, draft.program.buffers, std::move(buffer));
}

Port read_port(Scanner& line, ProgramDraft& draft) {
  const std::string symbol = Scanner(line).name("a name");
  const Buffer* const buffer = draft.scope.buffer(symbol);
  if (buffer != nullptr && !draft.tensors.contains(symbol)) {
    const ProgramTensor tensor{static_cast<const TensorInfo&>(*buffer)};
    draft.tensors[symbol] = draft.add(List::kTensors, draft.program.tensors, tensor);
  }
  Port port{read_symbol(line, draft.tensors, "tensor")};
  const ProgramTensor& tensor = draft.program.tensors[port.tensor];
  if (!line.at_end()) {
    port.offset = read_dram_offset(line);
  } else if (buffer != nullptr) {
    require(buffer->place == kDram, "'{}' is in {}, but the host reaches only DRAM", symbol,
            to_string(buffer->place));
    port.offset = buffer->offset;
  } else {
    port.offset = next_free(draft, kDram);
  }
  claim(draft, kDram, port.offset, tensor.byte_size());
  draft.scope.define_port(symbol, {tensor.info(), kDram, port.offset});
  return port;
}

void read_data(Scanner& line, ProgramDraft& draft) {
  const std::string_view first = line.next_identifier();
  const bool has_address = first.empty() ? !at_quote(line)
                                         : Scanner(line).word_before(':') || is_place_name(first) ||
                                               line.scope().find(first);
  if (has_address) {
    ProgramDraft::Data data{.line = draft.line};
    data.offset = read_dram_offset(line, &data.buffer);
    draft.data.push_back(std::move(data));
  }
  require(!draft.data.empty(), "the first .data needs an address, as in dram:0x100");
  ProgramDraft::Data& data = draft.data.back();
  if (at_quote(line)) {
    append_array(line, draft);
  } else {
    append_values(line, data);
  }
  if (const Buffer* const buffer = data.buffer) {
    require(data.offset + data.bytes.size() <= buffer->offset + buffer->byte_size(),
            "the data runs past the end of '{}', which has {} bytes", buffer->name,
            buffer->byte_size());
  }
  claim(draft, kDram, data.offset, data.bytes.size());
}

}  // namespace mlasim
