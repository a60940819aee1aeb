#pragma once

// Which files a run reads, found without making the run.

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace mlasim {

/// Remembers what it has looked at, since many runs name the same model.
class NamedFiles {
 public:
  /// The files that `paths` name, and those that these name in turn: an ONNX model's external data,
  /// a graph's weights, the safetensors beside a configuration, a C source's headers. A folder
  /// stands for all that it holds. Whatever is neither is passed over.
  std::vector<std::string> of(std::span<const std::string> paths);

 private:
  const std::vector<std::filesystem::path>& named_by(const std::filesystem::path& path);

  std::map<std::filesystem::path, std::vector<std::filesystem::path>> known_;
};

/// `model`, or if that is a language model's folder, the configuration in it.
std::filesystem::path model_file(const std::filesystem::path& model);

/// `word`, and what follows each "=" in it: the paths that an option such as --input=x=x.npy may
/// hold.
std::vector<std::string> paths_in(const std::string& word);

}  // namespace mlasim
