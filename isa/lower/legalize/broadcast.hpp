#pragma once

#include "isa/lower/legalize/legalizer.hpp"

namespace mlasim::lowering {

/// Applies `recipe` to the current node's operands, broadcast to its result. That takes one kernel
/// unless the shapes cannot be brought down to four axes.
void add_broadcast(Legalizer& to, const Recipe& recipe);
/// The same for a recipe whose inputs are the operands at these positions.
void add_broadcast(Legalizer& to, const Recipe& recipe, const std::vector<std::size_t>& positions);

}  // namespace mlasim::lowering
