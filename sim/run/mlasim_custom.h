/* Custom operators for mlasim. docs/custom-operators.md is the manual.
 *
 * A library lists its operators once, and needs to link against nothing:
 *
 *     MLASIM_CUSTOM_OPERATORS({"negate", negate, negate_cycles}, {"other", other, NULL})
 *
 * What is here does not change. A later version may add types, and members at the end of
 * mlasim_custom_call, and still loads the libraries of this one. */
#ifndef MLASIM_CUSTOM_H
#define MLASIM_CUSTOM_H

#include <stddef.h>
#include <stdint.h>

#define MLASIM_CUSTOM_VERSION 1

/* An element takes 1, 2, 4 or 8 whole bytes. A narrower integer is stored extended, and a narrower
 * float in the low bits. */
enum {
  MLASIM_INT8,
  MLASIM_UINT8,
  MLASIM_INT16,
  MLASIM_INT32,
  MLASIM_INT64,
  MLASIM_FLOAT32,
  MLASIM_FLOAT64,
  MLASIM_BOOL,
  MLASIM_INT4,
  MLASIM_UINT4,
  MLASIM_UINT16,
  MLASIM_UINT32,
  MLASIM_INT48,
  MLASIM_FLOAT16,
  MLASIM_BFLOAT16,
  MLASIM_FLOAT8E4M3,
  MLASIM_FLOAT8E5M2,
  MLASIM_FLOAT6E2M3,
  MLASIM_FLOAT6E3M2,
  MLASIM_FLOAT4E2M1,
  MLASIM_FLOAT8E8M0,
  MLASIM_MXINT8
};

typedef struct mlasim_custom_tensor {
  int32_t type;
  int32_t rank;
  const int64_t* shape;
  int64_t elements;
  void* data; /* Dense and row-major. An output's starts as zeros. */
  /* real = scale x (stored - zero point). There are none, one, or one for each index of `axis`. */
  int32_t scale_count;
  int32_t axis;
  const float* scales;
  const int32_t* zero_points;
} mlasim_custom_tensor;

/* It and all that it points to last until the function returns. */
typedef struct mlasim_custom_call {
  const char* name;
  const char* attributes; /* The model's own bytes, and then a zero. */
  int64_t attribute_bytes;
  int32_t input_count;
  int32_t output_count;
  const mlasim_custom_tensor* inputs;
  const mlasim_custom_tensor* outputs;
} mlasim_custom_call;

/* Calls come from any thread, but one at a time. The types and shapes are the model's, so check
 * them. Equal inputs must give equal outputs. */
typedef struct mlasim_custom_operator {
  const char* name;
  /* Fills the outputs. Returns NULL, or else a message that lasts until the next call. */
  const char* (*run)(const mlasim_custom_call* call);
  /* What the call costs. Every `data` is NULL here. The function may be NULL too. */
  int64_t (*cycles)(const mlasim_custom_call* call);
} mlasim_custom_operator;

typedef struct mlasim_custom_library {
  int32_t version;
  int32_t operator_count;
  const mlasim_custom_operator* operators;
} mlasim_custom_library;

#ifdef __cplusplus
#define MLASIM_CUSTOM_LINKAGE extern "C"
#else
#define MLASIM_CUSTOM_LINKAGE
#endif

#define MLASIM_CUSTOM_OPERATORS(...)                                                 \
  static const mlasim_custom_operator mlasim_custom_list[] = {__VA_ARGS__};          \
  MLASIM_CUSTOM_LINKAGE __attribute__((visibility("default")))                       \
  const mlasim_custom_library mlasim_custom_operators = {                            \
      MLASIM_CUSTOM_VERSION, sizeof mlasim_custom_list / sizeof *mlasim_custom_list, \
      mlasim_custom_list};

#endif
