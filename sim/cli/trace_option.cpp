#include "sim/cli/trace_option.hpp"

#include "kernels/core/error.hpp"
#include "sim/cli/destinations.hpp"
#include "sim/trace/tracer.hpp"

namespace mlasim::cli {
namespace {

class FileTracer : public trace::Tracer {
 public:
  FileTracer(std::unique_ptr<trace::EventFile> file, trace::TracerOptions options)
      : Tracer(*file, options), file_(std::move(file)) {}

  void on_end(bool finished, const ChipView& chip) override {
    Tracer::on_end(finished, chip);
    file_->close();
  }

 private:
  std::unique_ptr<trace::EventFile> file_;
};

}  // namespace

std::vector<Option> trace_options() {
  return {{"trace", "FILE", "write each instruction and its writes; FILE may end in .gz or .vcd"},
          {"trace-reads", "", "also trace what is read from DRAM"}};
}

std::unique_ptr<trace::EventFile> chosen_trace(const Arguments& arguments) {
  const std::optional<std::string> path = arguments.text("trace");
  if (!path) return nullptr;
  require(*path != kStandardOutput,
          "--trace cannot share standard output with the report; name a file or a pipe");
  return trace::create_trace(*path);
}

std::unique_ptr<Probe> chosen_tracer(const Arguments& arguments) {
  std::unique_ptr<trace::EventFile> file = chosen_trace(arguments);
  require(file || !arguments.has("trace-reads"), "--trace-reads needs --trace");
  if (!file) return nullptr;
  return std::make_unique<FileTracer>(std::move(file),
                                      trace::TracerOptions{arguments.has("trace-reads")});
}

}  // namespace mlasim::cli
