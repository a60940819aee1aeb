#pragma once

// What the reports add for a language model. For this folder's sources only.

#include <string>

#include "sim/report/json.hpp"
#include "sim/report/report.hpp"

namespace mlasim {

/// The keys that docs/language-models.md describes.
void add_generation(json::object& report, const RunSetup& setup, const RunResult& result);

/// The model, its tokens, and its rates.
std::string generation_lines(const RunSetup& setup, const RunResult& result);

/// Only the layers and totals of `result`, with one layer for those that differ only in their
/// block's number, as in "decode/layers.*.mlp.up_proj".
RunResult with_blocks_folded(const RunResult& result);

}  // namespace mlasim
