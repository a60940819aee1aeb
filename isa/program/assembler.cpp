#include <fmt/format.h>

#include <algorithm>

#include "isa/machine/description.hpp"
#include "isa/program/assembly.hpp"
#include "isa/program/blocks.hpp"
#include "isa/program/reading.hpp"
#include "isa/program/spelling.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

using List = ProgramPart::List;

void read_instruction(Scanner& line, ProgramDraft& draft) {
  const std::size_t opcode = choose("instruction", line.word("an instruction"), kMnemonics);
  Stream& stream = draft.current_stream();
  Instruction instruction{.operation = kDefaultOperations.at(opcode),
                          .layer = draft.layer,
                          .line = static_cast<std::uint32_t>(draft.line)};
  Slice slice{.frame = {1, 1, 1, 1}, .extents = {1, 1, 1, 1}};

  Keywords keywords(line);
  std::visit([&](auto& op) { keywords.bind("", op); }, instruction.operation);
  if (auto* branch = std::get_if<Branch>(&instruction.operation)) {
    keywords.on("target", [&, branch] {
      if (!line.at_word()) return read(line, branch->target);
      draft.add_jump(line.name("a label"));
    });
  }
  keywords.bind("wait", instruction.wait);
  keywords.bind("signal", instruction.signal);
  keywords.on("slice", [&] { slice.tensor = read_symbol(line, draft.tensors, "tensor"); });
  keywords.bind("slice.frame", slice.frame);
  keywords.bind("slice.origin", slice.origin);
  keywords.bind("slice.extents", slice.extents);
  keywords.read_all();

  if (keywords.given("slice")) {
    const Shape& shape = draft.program.tensors[slice.tensor].shape;
    if (!keywords.given("slice.frame")) slice.frame = natural_frame(shape);
    if (!keywords.given("slice.extents")) slice.extents = slice.frame;
    instruction.slice = static_cast<std::uint32_t>(stream.slices.size());
    stream.slices.push_back(slice);
  } else {
    require(std::ranges::none_of(std::array{"slice.frame", "slice.origin", "slice.extents"},
                                 [&](const char* key) { return keywords.given(key); }),
            "a slice needs its tensor, as in slice=NAME");
  }
  stream.instructions.push_back(instruction);
}

void place_constants(ProgramDraft& draft) {
  std::ranges::stable_sort(draft.data, {}, &ProgramDraft::Data::offset);
  for (ProgramDraft::Data& data : draft.data) {
    SharedBytes bytes(std::move(data.bytes));
    draft.line = data.line;
    draft.add(List::kConstants, draft.program.constants,
              Constant{data.offset, bytes.size(), [bytes] { return bytes; }});
  }
}

/// Without `instructions`, only finds whether the lines expand within the limit, which is quick.
void read_lines(std::span<const std::string_view> lines, ProgramDraft& draft, bool instructions) {
  expand(lines, draft, [&](Scanner& line) {
    if (line.accept('.')) {
      read_directive(line, draft);
    } else if (instructions) {
      read_instruction(line, draft);
    } else {
      return;
    }
    line.expect_end();
  });
}

/// As in " (tile(0,1), i = 3)".
std::string describe_passes(const ProgramDraft& draft) {
  std::vector<std::string_view> parts;
  for (const ProgramDraft::Pass& pass : draft.passes) {
    if (!pass.description.empty()) parts.push_back(pass.description);
  }
  return parts.empty() ? "" : fmt::format(" (with {})", fmt::join(parts, ", "));
}

template <class T>
T parse_whole(std::string_view text) {
  Scanner line(text);
  T value{};
  read(line, value);
  line.expect_end();
  return value;
}

Listing listing_of(ProgramDraft draft) {
  Listing listing;
  for (const auto& [key, position] : draft.labels) {
    const auto& [stream, space, name] = key;
    listing.labels.push_back({name, draft.program.streams[stream].core, position});
  }
  for (std::size_t i = 0; i < draft.program.outputs.size(); ++i) {
    listing.output_lines.push_back(draft.line_of({List::kOutputs, i}));
  }
  listing.program = std::move(draft.program);
  return listing;
}

}  // namespace

Listing assemble_listing(std::string_view text, std::string_view source,
                         const ArrayReader& read_array) {
  const std::vector<std::string_view> lines = split_lines(text);
  const ProgramDraft empty{{load_preset(kDefaultMachine)}, source, read_array};
  ProgramDraft draft = empty;
  try {
    if (has_repeats(lines)) read_lines(lines, draft, false);
    draft = empty;
    read_lines(lines, draft, true);
    const auto is_blank = [&](std::string_view line) {
      return Scanner(line, draft.scope).at_end();
    };
    require(!std::ranges::all_of(lines, is_blank), "the file has no directive or instruction");
    draft.resolve_jumps();
    place_constants(draft);
    draft.line = draft.machine_line.value_or(1);  // Where a machine that is refused was made so.
    verify(draft.program, draft.program.machine);
  } catch (const InvalidProgram& error) {
    refuse("{}:{}: {}", source, draft.line_of(error.part()), error.what());
  } catch (const InputError& error) {
    refuse("{}:{}: {}{}", source, draft.line, error.what(), describe_passes(draft));
  }
  draft.program.source_file = source;
  return listing_of(std::move(draft));
}

Place parse_place(std::string_view text) { return parse_whole<Place>(text); }

std::int64_t parse_number(std::string_view text) {
  const auto number = parse_whole<std::int64_t>(text);
  require(number >= 0, "{} is negative", number);
  return number;
}

Program assemble(std::string_view text, std::string_view source) {
  Program program = assemble_listing(text, source, {}).program;
  program.source_file.clear();
  return program;
}

}  // namespace mlasim
