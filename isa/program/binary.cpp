// docs/formats.md describes the file, and how it may change.

#include "isa/program/binary.hpp"

#include <zlib.h>

#include <algorithm>
#include <ostream>

#include "isa/machine/description.hpp"
#include "isa/program/archive.hpp"
#include "isa/program/fields.hpp"
#include "isa/program/verifier.hpp"
#include "isa/program/word.hpp"
#include "kernels/core/file.hpp"

namespace mlasim {
namespace {

/// As in PNG, the odd bytes show a transfer that treated the file as text.
constexpr std::string_view kMagic = "\x89MLA\r\n\x1a\n";
constexpr std::size_t kHeaderBytes = 24;
constexpr std::int64_t kConstantAlignment = 64;

using Checksum = std::uint32_t;

/// What follows the magic.
struct Header {
  std::uint32_t version = 0;
  Checksum body_checksum = 0;
  std::uint64_t body_size = 0;
};

/// What an opcode meant to the release that wrote the file.
struct Opcode {
  std::string mnemonic;
  std::vector<WordField> fields;
};

void transfer(auto& io, RecordOf<Header> auto& header) {
  io(header.version, header.body_checksum, header.body_size);
}
void transfer(auto& io, RecordOf<Opcode> auto& opcode) { io(opcode.mnemonic, opcode.fields); }

}  // namespace

// Outside the unnamed namespace, where the archives find them by their records' types.
static void transfer(auto& io, RecordOf<WordField> auto& field) {
  io(field.name, field.position, field.size);
}
static void transfer(auto& io, RecordOf<Layer> auto& layer) {
  io(layer.name, layer.op, layer.macs);
}
static void transfer_info(auto& io, auto& tensor) {
  io(tensor.name, tensor.type, tensor.shape);
  io(tensor.quantization.scales, tensor.quantization.zero_points, tensor.quantization.axis);
}
static void transfer(auto& io, RecordOf<TensorInfo> auto& tensor) { transfer_info(io, tensor); }
static void transfer(auto& io, RecordOf<ProgramTensor> auto& tensor) {
  transfer_info(io, tensor);
  io(tensor.source, tensor.layer, tensor.alias_of, tensor.fused);
}
static void transfer(auto& io, RecordOf<CustomCall> auto& call) {
  io(call.name, call.attributes, call.inputs, call.outputs);
}
static void transfer(auto& io, RecordOf<Port> auto& port) { io(port.tensor, port.offset); }
static void transfer(auto& io, RecordOf<Constant> auto& constant) {
  io(constant.offset, constant.size);
}
static void transfer(auto& io, RecordOf<Place> auto& place) {
  io(place.kind, place.row, place.column, place.rows, place.columns);
}
static void transfer(auto& io, RecordOf<Buffer> auto& buffer) {
  io(buffer.name, buffer.type, buffer.shape, buffer.place, buffer.offset);
}
static void transfer(auto& io, RecordOf<Slice> auto& slice) {
  io(slice.tensor, slice.frame, slice.origin, slice.extents);
}

namespace {

void transfer_tables(auto& io, RecordOf<Program> auto& program, std::uint32_t version) {
  io(program.layers, program.tensors, program.inputs, program.outputs, program.constants);
  if (version < 2) return;
  for (auto& tensor : program.tensors) io(tensor.is_state);
  io(program.custom_calls);
}

/// What only assembly gives a program. A body without any of it ends before this.
void transfer_source(auto& io, RecordOf<Program> auto& program) {
  io(program.buffers, program.source_file);
  if (program.source_file.empty()) return;
  for (auto& stream : program.streams) {
    for (auto& instruction : stream.instructions) io(instruction.line);
  }
}

Checksum checksum(std::span<const std::byte> bytes) {
  return static_cast<Checksum>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::size_t constant_start(std::size_t end_of_previous) {
  return round_up(static_cast<std::int64_t>(end_of_previous), kConstantAlignment);
}

/// The layouts of the opcodes that `program` uses. The others are left empty, so that an earlier
/// release can run a program that has no new instruction.
std::vector<Opcode> describe_opcodes(const Program& program) {
  std::vector<Opcode> opcodes(kOpcodes);
  for (const Stream& stream : program.streams) {
    for (const Instruction& instruction : stream.instructions) {
      const std::size_t code = instruction.operation.index();
      if (opcodes[code].mnemonic.empty()) opcodes[code] = {kMnemonics.at(code), word_fields(code)};
    }
  }
  return opcodes;
}

ArchiveWriter write_body(const Program& program) {
  ArchiveWriter body;
  body(to_toml(program.machine), describe_opcodes(program));
  transfer_tables(body, program, format_version(program));
  body(static_cast<std::uint32_t>(program.streams.size()));
  for (const Stream& stream : program.streams) {
    body(stream.core, stream.slices, static_cast<std::uint32_t>(stream.instructions.size()));
    for (const Instruction& instruction : stream.instructions) {
      body(encode(instruction), instruction.layer, instruction.slice);
    }
  }
  if (!program.buffers.empty() || !program.source_file.empty()) transfer_source(body, program);
  return body;
}

using Translators = std::vector<std::optional<WordTranslator>>;

Translators translators_for(const std::vector<Opcode>& opcodes) {
  Translators translators;
  for (const auto& [mnemonic, fields] : opcodes) {
    translators.emplace_back();
    if (!mnemonic.empty()) translators.back().emplace(mnemonic, fields);
  }
  return translators;
}

Stream read_stream(ArchiveReader& body, const Translators& translators) {
  Stream stream;
  std::uint32_t count = 0;
  body(stream.core, stream.slices, count);
  stream.instructions.reserve(std::min<std::size_t>(count, body.remaining() / kWordBytes));
  while (stream.instructions.size() < count) {
    Word word;
    body(word);
    const auto code = std::to_integer<std::size_t>(word[0]);
    require(code < translators.size() && translators[code], "the file does not describe opcode {}",
            code);
    Instruction& instruction = stream.instructions.emplace_back(decode((*translators[code])(word)));
    body(instruction.layer, instruction.slice);
  }
  return stream;
}

Program read_body(ArchiveReader body, std::uint32_t version) {
  std::string machine;
  std::vector<Opcode> opcodes;
  body(machine, opcodes);
  Program program{parse_machine(machine, "machine")};
  const Translators translators =
      within("it needs a later mlasim", [&] { return translators_for(opcodes); });
  transfer_tables(body, program, version);
  std::uint32_t streams = 0;
  body(streams);
  while (program.streams.size() < streams) {
    program.streams.push_back(read_stream(body, translators));
  }
  if (body.remaining() > 0) transfer_source(body, program);
  require(body.remaining() == 0, "has {} bytes after its last stream", body.remaining());
  return program;
}

/// Ties each constant to its bytes, the first of which come after `end`.
void attach_constants(Program& program, const SharedBytes& file, std::size_t end,
                      const std::string& name) {
  for (Constant& constant : program.constants) {
    const std::size_t start = constant_start(end);
    SharedBytes bytes = file.slice(start, constant.size);
    const SharedBytes trailer = file.slice(start + constant.size, sizeof(Checksum));
    end = start + constant.size + sizeof(Checksum);
    constant.load = [bytes, trailer, name, offset = constant.offset] {
      Checksum expected = 0;
      ArchiveReader(trailer.span())(expected);
      require(checksum(bytes.span()) == expected,
              "{}: damaged: the constant at dram:{:#x} fails its checksum", name, offset);
      return bytes;
    };
  }
  require(end == file.size(), "has {} bytes past its end", file.size() - end);
}

Program read_program(const SharedBytes& file, const std::string& name) {
  require(is_program(file), "not an .mla program");
  Header header;
  ArchiveReader(file.slice(kMagic.size(), kHeaderBytes - kMagic.size()).span())(header);
  require(header.version >= 1 && header.version <= kBinaryVersion,
          "the file has version {}, but this mlasim reads up to version {}", header.version,
          kBinaryVersion);
  const SharedBytes body = file.slice(kHeaderBytes, header.body_size);
  require(checksum(body.span()) == header.body_checksum, "damaged: the program fails its checksum");

  Program program = read_body(ArchiveReader(body.span()), header.version);
  attach_constants(program, file, kHeaderBytes + body.size(), name);
  verify(program, program.machine);
  return program;
}

}  // namespace

int format_version(const Program& program) {
  const bool has_states = std::ranges::any_of(program.tensors, &ProgramTensor::is_state);
  return has_states || !program.custom_calls.empty() ? 2 : 1;
}

bool is_program(const SharedBytes& file) {
  return file.size() >= kMagic.size() &&
         std::ranges::equal(file.span().first(kMagic.size()), std::as_bytes(std::span(kMagic)));
}

void save_program(const Program& program, const std::filesystem::path& path) {
  const ArchiveWriter body = write_body(program);
  write_file(path, [&](std::ostream& out) {
    std::size_t written = 0;
    const auto write = [&](std::span<const std::byte> bytes) {
      out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
      written += bytes.size();
    };
    const auto write_record = [&](const auto& record) {
      ArchiveWriter archive;
      archive(record);
      write(archive.bytes());
    };
    write(std::as_bytes(std::span(kMagic)));
    write_record(Header{static_cast<std::uint32_t>(format_version(program)), checksum(body.bytes()),
                        body.bytes().size()});
    write(body.bytes());
    for (const Constant& constant : program.constants) {
      const SharedBytes bytes = constant.load();
      require(bytes.size() == constant.size,
              "the constant at dram:{:#x} has {} bytes, but claims {}", constant.offset,
              bytes.size(), constant.size);
      write(std::vector<std::byte>(constant_start(written) - written));
      write(bytes.span());
      write_record(checksum(bytes.span()));
    }
  });
}

Program load_program(const std::filesystem::path& path) {
  const SharedBytes file = map_file(path);
  return within(path.string(), [&] { return read_program(file, path.string()); });
}

}  // namespace mlasim
