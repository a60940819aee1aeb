#pragma once

#include <span>

#include "isa/lower/split.hpp"

namespace mlasim::lowering {

/// Whether a kernel works on rows of channels alone: it has no window, and streams no weights.
bool works_on_rows(const Kernel& kernel);

/// For such a kernel of a language model, the next of `plan` after those that `earlier` splits.
///
/// These are many and mostly small, so each takes only the tiles that it can keep busy, and no
/// fewer than hold its inputs. Tiles that multiply by the same computed matrix make a team.
Split split_by_tokens(const Plan& plan, std::span<const Split> earlier, const Machine& machine);

}  // namespace mlasim::lowering
