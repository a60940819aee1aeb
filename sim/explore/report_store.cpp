#include "sim/explore/report_store.hpp"

#include <functional>
#include <string_view>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

namespace fs = std::filesystem;

/// Another build may hash otherwise, but it must not find this one's reports anyway.
std::size_t digest(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

std::size_t digest_of_file(const std::string& file) {
  const SharedBytes bytes = map_file(file);
  return digest(as_text(bytes.span()));
}

}  // namespace

ReportStore::ReportStore(fs::path folder, const fs::path& program, const std::vector<Point>& points)
    : folder_(std::move(folder)), program_(program) {
  std::error_code error;
  fs::create_directories(folder_, error);
  require(!error, "{}: cannot make the folder: {}", folder_.string(), error.message());
  for (const Point& point : points) {
    for (const std::string& file : sources_of(point)) {
      if (!sources_.contains(file)) sources_[file] = {stamp_of(file), digest_of_file(file)};
    }
  }
}

fs::path ReportStore::path_of(const Point& point) const {
  std::string identity;
  for (const std::string& word : point.words) identity += word + '\0';
  for (const std::string& file : sources_of(point)) {
    identity += fmt::format("{:x} ", sources_.at(file).digest);
  }
  return folder_ / fmt::format("{:016x}.json", digest(identity));
}

void ReportStore::check_unchanged(const Point& point) const {
  for (const std::string& file : sources_of(point)) {
    require(stamp_of(file) == sources_.at(file).stamp,
            "{} changed during the sweep; run the same command again", file);
  }
}

/// That of a missing file is like no other's.
ReportStore::Stamp ReportStore::stamp_of(const std::string& file) {
  std::error_code missing;
  return {fs::last_write_time(file, missing), fs::file_size(file, missing)};
}

std::vector<std::string> ReportStore::sources_of(const Point& point) const {
  std::vector<std::string> files = point.files;
  files.push_back(program_);
  return files;
}

}  // namespace mlasim
