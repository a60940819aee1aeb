#include "isa/program/binary.hpp"

#include <algorithm>
#include <boost/crc.hpp>
#include <catch2/catch.hpp>
#include <cstring>
#include <random>
#include <set>

#include "isa/program/assembly.hpp"
#include "isa/program/fields.hpp"
#include "isa/program/word.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "sample_programs.hpp"

namespace mlasim {
namespace {

using Catch::Contains;

const Program& short_program() {
  static const Program program = assemble(
      ".machine tile\n.layer a\n.tensor x int8 [2]\n.output x dram:0\n.core tile(0,0)\n"
      "fill shape=2 to=dram:0 slice=x\n.data dram:0x40 int8 1 2 3",
      "t");
  return program;
}

std::string file_of(const Program& program) {
  const ScratchFile file;
  save_program(program, file.path());
  return read_text(file.path());
}

Program load_bytes(std::string_view bytes) {
  const ScratchFile file;
  file.write(bytes);
  return load_program(file.path());
}

/// Puts the checksum of a changed body right, as docs/formats.md defines it.
std::string resealed(std::string file) {
  std::uint64_t size = 0;
  std::memcpy(&size, &file[16], sizeof size);
  boost::crc_32_type crc;
  crc.process_bytes(&file[24], size);
  const std::uint32_t checksum = crc.checksum();
  std::memcpy(&file[12], &checksum, sizeof checksum);
  return file;
}

TEST_CASE("a word has the bytes that its fields give by hand") {
  const Instruction instruction{Scalar{AluOp::kMul, Register{1}, Register{2}, Register{3}, -2},
                                {4, 0x0105},
                                {6, 7, {PlaceKind::kTile, 8, 9, 2, 3}}};
  const std::array<std::uint8_t, kWordBytes> bytes{
      1, 4, 5, 1, 6, 7, 1, 8, 9, 2, 3, 2, 1, 2, 3, 254, 255, 255, 255, 255, 255, 255, 255};
  const auto word = std::bit_cast<Word>(bytes);
  CHECK(encode(instruction) == word);
  CHECK(decode(word) == instruction);
}

TEST_CASE("a word that no instruction gives is refused") {
  const auto changed = [](std::size_t position, std::size_t value) {
    Word word = encode({Reduce{}});
    word.at(position) = static_cast<std::byte>(value);
    return word;
  };
  const WordField& accumulate = word_fields(Operation{Reduce{}}.index()).back();
  CHECK_THROWS_WITH(decode(changed(0, kOpcodes)), Contains("unknown opcode"));
  CHECK_THROWS_WITH(decode(changed(accumulate.position, 2)), "accumulate is neither 0 nor 1");
  CHECK_THROWS_WITH(decode(changed(accumulate.position + 1, 1)), Contains("past its last field"));
}

TEST_CASE("a word of a release with fewer fields, elsewhere, gets defaults for the rest") {
  const std::vector<WordField> fields{{"shift", 1, 1}, {"wait.count", 5, 2}};
  const Word foreign{std::byte{99}, std::byte{9}, {}, {}, {}, std::byte{3}};
  Rescale expected;
  expected.shift = 9;
  CHECK(decode(WordTranslator("rescale", fields)(foreign)) == Instruction{expected, {0, 3}});

  CHECK_THROWS_WITH(WordTranslator("fill", fields), Contains("fill has no field shift"));
  CHECK_THROWS_WITH(WordTranslator("rescale", std::vector<WordField>{{"shift", 1, 2}}),
                    Contains("of 2 bytes"));
  CHECK_THROWS_WITH(WordTranslator("rescale", std::vector<WordField>{{"min", 125, 4}}),
                    Contains("outside the word"));
}

TEST_CASE("random programs survive a file") {
  for (unsigned seed = 100; seed < 130; ++seed) {
    const Program program = random_program(seed);
    CAPTURE(seed);
    CHECK(difference(load_bytes(file_of(program)), program) == "none");
  }
}

TEST_CASE("random programs vary every field that can vary") {
  std::set<std::string> fixed;
  std::vector<Word> words;
  for (unsigned seed = 0; seed < 30; ++seed) {
    for (const Stream& stream : random_program(seed).streams) {
      std::ranges::transform(stream.instructions, std::back_inserter(words), encode);
    }
  }
  for (const Operation& operation : kDefaultOperations) {
    if (std::holds_alternative<HostCall>(operation)) continue;  // It needs a custom operator.
    const Word usual = encode({operation});
    for (const WordField& field : word_fields(operation.index())) {
      const auto varies = [&](const Word& word) {
        return word[0] == usual[0] &&
               std::memcmp(&word[field.position], &usual[field.position], field.size) != 0;
      };
      // Most random places do not exist, so each place field varies only in some instructions.
      if (field.name.find("place.") != std::string::npos ||
          field.name.starts_with("signal.cores.")) {
        continue;
      }
      if (std::ranges::none_of(words, varies)) {
        fixed.insert(fmt::format("{} {}", mnemonic(operation), field.name));
      }
    }
  }
  CHECK(fixed.empty());
}

TEST_CASE("a file cut anywhere is refused") {
  const std::string file = file_of(short_program());
  for (std::size_t size = 0; size < file.size();
       size += size < 32 || size + 80 > file.size() ? 1 : 13) {
    CAPTURE(size);
    REQUIRE_THROWS_WITH(load_bytes(file.substr(0, size)),
                        Contains(size < 8 ? "not an .mla program" : "cut short"));
  }
  CHECK_THROWS_WITH(load_bytes(file + "xy"), Contains("2 bytes past its end"));
}

TEST_CASE("a flipped bit in the header or the body is refused") {
  const std::string file = file_of(short_program());
  for (std::size_t position = 0; position + 80 < file.size(); position += position < 24 ? 1 : 7) {
    std::string damaged = file;
    damaged[position] ^= static_cast<char>(1 << position % 8);
    CAPTURE(position);
    REQUIRE_THROWS_AS(load_bytes(damaged), InputError);
  }
}

TEST_CASE("a constant is not read, or found damaged, until it is loaded") {
  std::string file = file_of(short_program());
  file[file.size() - 5] ^= 1;
  const Program program = load_bytes(file);
  CHECK_THROWS_WITH(program.constants.at(0).load(), Contains("dram:0x40 fails its checksum"));
}

TEST_CASE("a body that is wrong despite its checksum is refused, or is a whole program") {
  const std::string file = file_of(short_program());
  std::mt19937 random(1);
  int refused = 0;
  for (std::size_t position = file.find("fuse_padding"); position + 8 < file.size(); ++position) {
    std::string damaged = file;
    damaged[position] = static_cast<char>(random());
    Program program;
    try {
      program = load_bytes(resealed(damaged));
    } catch (const InputError&) {
      ++refused;
      continue;
    }
    CAPTURE(position);
    REQUIRE(difference(assemble(disassembly(program), "t"), program) == "none");
  }
  CHECK(refused > 100);
}

TEST_CASE("a file from a later release is refused as such") {
  std::string file = file_of(short_program());
  file.replace(file.find("fill"), 4, "warp");
  CHECK_THROWS_WITH(load_bytes(resealed(file)),
                    Contains("needs a later mlasim: unknown instruction 'warp'"));
  file[8] = kBinaryVersion + 1;
  CHECK_THROWS_WITH(load_bytes(file), Contains("but this mlasim reads up to version"));
}

TEST_CASE("a save that fails leaves the old file, and no other") {
  const ScratchFile file;
  file.write("old");
  Program program = short_program();
  program.constants[0].load = []() -> SharedBytes { refuse("gone"); };
  CHECK_THROWS_WITH(save_program(program, file.path()), "gone");
  CHECK(read_text(file.path()) == "old");
  const std::filesystem::directory_iterator folder(file.path().parent_path());
  CHECK(std::ranges::count_if(folder, [&](const auto& entry) {
          return entry.path().string().starts_with(file.path().string());
        }) == 1);
}

TEST_CASE("what is not a file is refused by name") {
  const ScratchFile missing;
  CHECK_THROWS_WITH(load_program(missing.path()),
                    Contains(missing.path().string() + ": cannot read"));
  CHECK_THROWS_WITH(load_program(missing.path().parent_path()), Contains("is a folder"));
}

}  // namespace
}  // namespace mlasim
