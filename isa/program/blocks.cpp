#include "isa/program/blocks.hpp"

#include <algorithm>
#include <map>

#include "isa/program/reading.hpp"
#include "isa/program/topology.hpp"

namespace mlasim {
namespace {

constexpr std::size_t kMostNesting = 32;
constexpr std::size_t kLettersInALine = 256;

/// The directive after the line's labels. One that is unknown is left for later to refuse.
std::optional<Directive> directive_of(Scanner line) {
  while (line.word_before(':')) continue;
  if (!line.accept('.') || !line.at_word()) return std::nullopt;
  const auto position = position_among(line.word("a directive"), names(Directive{}));
  return position ? std::optional(static_cast<Directive>(*position)) : std::nullopt;
}

class Expander {
 public:
  Expander(std::span<const std::string_view> lines, ProgramDraft& draft,
           const std::function<void(Scanner&)>& read)
      : lines_(lines), draft_(draft), read_(read) {
    for (const std::string_view line : lines) budget_ += cost_of(line);
    match_blocks();
  }

  void run(std::size_t next, std::size_t end) {
    while (next < end) next = step(next, end);
  }

 private:
  static std::int64_t cost_of(std::string_view line) { return 1 + line.size() / kLettersInALine; }

  void require_budget(std::int64_t cost) const {
    require(cost <= budget_, "repeats and ranges of tiles add more than {} lines",
            kMaxExpandedLines);
  }

  void match_blocks() {
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      draft_.line = i + 1;
      const auto directive = directives_.emplace_back(directive_of({lines_[i], draft_.scope}));
      if (directive == Directive::kElse) {
        require(!open.empty() && directives_[open.back()] == Directive::kIf, ".else has no .if");
      }
      if (directive == Directive::kElse || directive == Directive::kEnd) {
        require(!open.empty(), ".end has no .repeat or .if");
        closers_[open.back()] = i;
        open.pop_back();
      }
      if (directive == Directive::kRepeat || directive == Directive::kIf ||
          directive == Directive::kElse) {
        open.push_back(i);
        require(open.size() <= kMostNesting, "blocks nest more than {} deep", kMostNesting);
      }
    }
    if (open.empty()) return;
    draft_.line = open.back() + 1;
    refuse("this block has no .end");
  }

  /// Starts on a line, and takes its labels.
  Scanner begin_line(std::size_t index) {
    draft_.line = index + 1;
    const std::int64_t cost = cost_of(lines_[index]);
    require_budget(cost);
    budget_ -= cost;
    Scanner line(lines_[index], draft_.scope);
    while (const auto label = line.word_before(':')) draft_.define_label(std::string(*label));
    return line;
  }

  Scanner begin_directive(std::size_t index) {
    Scanner line = begin_line(index);
    line.expect('.');
    line.word("a directive");
    return line;
  }

  /// Returns the line to go on from.
  std::size_t step(std::size_t index, std::size_t end) {
    const std::optional<Directive> directive = directives_[index];
    if (directive == Directive::kRepeat) return repeat(index);
    if (directive == Directive::kIf) return choose_branch(index);
    if (directive == Directive::kCore) return enter_core(index, end);

    Scanner line = begin_line(index);
    if (line.at_end()) return index + 1;
    // In a range of tiles, what belongs to the whole program is declared for the first tile only.
    const bool shared = range_ && directive && is_declaration(*directive);
    if (shared &&
        range_->try_emplace(index, draft_.scope.core).first->second != draft_.scope.core) {
      return index + 1;
    }
    draft_.scope.saw_varying = false;
    read_(line);
    require(!shared || !draft_.scope.saw_varying,
            "this is declared once for all the tiles, so it cannot depend on row or column");
    return index + 1;
  }

  std::size_t repeat(std::size_t index) {
    Scanner line = begin_directive(index);
    const auto count = read_integer<std::uint32_t>(line);
    line.accept(',');
    const std::string name(line.at_end() ? "" : line.identifier("a name for the counter"));
    line.expect_end();
    require_budget(count);

    const std::size_t end = closers_.at(index);
    for (std::uint32_t pass = 0; pass < count; ++pass) {
      draft_.line = index + 1;
      draft_.open_pass(name.empty() ? "" : fmt::format("{} = {}", name, pass));
      if (!name.empty()) draft_.scope.define(name, Number{pass});
      run(index + 1, end);
      begin_directive(end).expect_end();
      draft_.close_pass();
    }
    return end + 1;
  }

  std::size_t choose_branch(std::size_t index) {
    Scanner line = begin_directive(index);
    const bool holds = read_expression(line).value != 0;
    line.expect_end();
    const std::size_t middle = closers_.at(index);
    const bool has_else = directives_[middle] == Directive::kElse;
    const std::size_t end = has_else ? closers_.at(middle) : middle;
    if (holds) run(index + 1, middle);
    if (has_else) begin_directive(middle).expect_end();
    if (has_else && !holds) run(middle + 1, end);
    begin_directive(end).expect_end();
    return end + 1;
  }

  /// A range lasts until the next .core, or the end of the block that it is in.
  std::size_t enter_core(std::size_t index, std::size_t end) {
    Scanner line = begin_directive(index);
    require(!range_, "a .core inside a .repeat or .if cannot end a range of tiles from outside it");
    Place cores;
    read(line, cores);
    line.expect_end();
    if (cores.rows * cores.columns == 1) {
      draft_.enter_core(cores, cores);
      return index + 1;
    }

    std::size_t last = index + 1;
    while (last < end && directives_[last] != Directive::kCore) {
      last = closers_.contains(last) ? closers_.at(last) : last + 1;
    }
    require(Topology(draft_.program.machine).contains(cores), "the machine lacks {}",
            to_string(cores));
    range_.emplace();
    const std::uint32_t layer = draft_.layer;
    for_each_in(cores, [&](Place tile) {
      draft_.line = index + 1;
      draft_.layer = layer;
      draft_.enter_core(tile, cores);
      draft_.open_pass(to_string(tile), false);
      run(index + 1, last);
      draft_.close_pass();
    });
    range_.reset();
    draft_.leave_core();
    return last;
  }

  std::span<const std::string_view> lines_;
  ProgramDraft& draft_;
  const std::function<void(Scanner&)>& read_;
  std::vector<std::optional<Directive>> directives_;  ///< By line.
  std::map<std::size_t, std::size_t> closers_;        ///< Each block's .else or .end.
  std::int64_t budget_ = kMaxExpandedLines;
  /// Within a range of tiles: the tile that first came to each declaration.
  std::optional<std::map<std::size_t, Place>> range_;
};

}  // namespace

bool has_repeats(std::span<const std::string_view> lines) {
  const NameScope scope;
  return std::ranges::any_of(lines, [&](std::string_view line) {
    return directive_of({line, scope}) == Directive::kRepeat;
  });
}

void expand(std::span<const std::string_view> lines, ProgramDraft& draft,
            const std::function<void(Scanner&)>& read) {
  Expander(lines, draft, read).run(0, lines.size());
}

}  // namespace mlasim
