#pragma once

// What `quantize` says of its result.

#include "sim/quantize/quantizer.hpp"
#include "sim/report/sheet.hpp"
#include "sim/run/result.hpp"

namespace mlasim::cli {

std::int64_t float_layers(const quantize::Quantized& quantized);
/// Adds a note that names their operators, if there are any.
void note_float_layers(const quantize::Quantized& quantized, std::vector<std::string>& notes);
/// `result` is a timed run of the quantized graph.
Sheet layer_sheet(const quantize::Quantized& quantized, const quantize::Accuracy& accuracy,
                  const RunResult& result);

struct QuantizeReport {
  Sheet summary;
  Sheet outputs;
  Sheet layers;
  Sheet trials;
  Sheet notes;

  std::string json() const;
  std::string text() const;
};

}  // namespace mlasim::cli
