#include "kernels/core/temporary_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "kernels/core/error.hpp"

namespace mlasim {

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent, std::string_view stem) {
  std::error_code ignored;  // Whatever goes wrong here, mkdtemp() reports.
  std::filesystem::create_directories(parent, ignored);
  std::string name = parent / fmt::format("{}-XXXXXX", stem);
  if (mkdtemp(name.data()) == nullptr) {
    refuse("cannot write in {}: {}", parent.string(), std::generic_category().message(errno));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace mlasim
