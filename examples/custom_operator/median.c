/* A median filter along the last axis of an int8 tensor, whose ends are repeated.
 * Its attribute text gives the window, as in "window=5". */
#include <mlasim/mlasim_custom.h>
#include <stdio.h>
#include <stdlib.h>

enum { kWidest = 15 };

static int window_of(const mlasim_custom_call* call) {
  int window = 0;
  return sscanf(call->attributes, "window=%d", &window) == 1 ? window : 0;
}

static int ascending(const void* a, const void* b) { return *(const int8_t*)a - *(const int8_t*)b; }

static const char* median(const mlasim_custom_call* call) {
  if (call->input_count != 1 || call->output_count != 1) return "it has one input and one output";
  const mlasim_custom_tensor* in = call->inputs;
  const mlasim_custom_tensor* out = call->outputs;
  if (in->type != MLASIM_INT8 || in->rank == 0) return "the input must be an int8 array";
  if (out->type != in->type || out->elements != in->elements) return "the output must be like it";
  const int window = window_of(call);
  if (window < 1 || window > kWidest || window % 2 == 0) return "the window must be odd, up to 15";

  const int64_t length = in->shape[in->rank - 1];
  for (int64_t i = 0; i < in->elements; ++i) {
    const int8_t* row = (const int8_t*)in->data + i / length * length;
    int8_t taps[kWidest];
    for (int tap = 0; tap < window; ++tap) {
      const int64_t at = i % length + tap - window / 2;
      taps[tap] = row[at < 0 ? 0 : at < length ? at : length - 1];
    }
    qsort(taps, window, sizeof *taps, ascending);
    ((int8_t*)out->data)[i] = taps[window / 2];
  }
  return NULL;
}

/* Suppose that the host takes 500 cycles to answer, and then 2 for each tap. */
static int64_t median_cycles(const mlasim_custom_call* call) {
  return 500 + 2 * call->outputs->elements * window_of(call);
}

MLASIM_CUSTOM_OPERATORS({"example.median", median, median_cycles})
