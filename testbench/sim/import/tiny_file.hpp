#pragma once

// Writes .tflite files field by field, without the importer's schema.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace mlasim::testing {

/// The format's numbers.
enum FileType : std::int8_t { kFileInt32 = 2, kFileString = 5, kFileInt8 = 9 };
enum FileOperatorCode : std::uint8_t {
  kAdd = 0,
  kConv2d = 3,
  kFullyConnected = 9,
  kReshape = 22,
  kSkipGram = 30,
  kCustom = 32,
  kMean = 40,
  kMultinomial = 149,
};

struct FileTensor {
  std::string name;
  std::vector<std::int32_t> shape;
  FileType type = kFileInt8;
  std::vector<std::uint8_t> data;
  std::vector<float> scales{1};
  std::vector<std::int64_t> zero_points{0};
  std::int32_t axis = 0;
};

struct FileOperator {
  std::int32_t code = kAdd;
  std::vector<std::int32_t> inputs;
  std::vector<std::int32_t> outputs;
  std::uint8_t options_type = 0;
  std::vector<std::int32_t> options;  ///< A number for each field, in the format's order.
  std::string custom_code;
};

struct TinyFile {
  std::vector<FileTensor> tensors;
  std::vector<FileOperator> operators;
  std::vector<std::int32_t> inputs;
  std::vector<std::int32_t> outputs;
  std::uint32_t version = 3;

  std::vector<std::byte> bytes() const;
};

}  // namespace mlasim::testing
