// The functions of mlasim.h that take a model.

#include <algorithm>
#include <filesystem>

#include "isa/lower/lower.hpp"
#include "isa/machine/description.hpp"
#include "isa/program/assembly.hpp"
#include "sim/dpi/mlasim.h"
#include "sim/dpi/scoreboard.hpp"
#include "sim/dpi/status.hpp"
#include "sim/import/arithmetic.hpp"
#include "sim/import/arithmetic_file.hpp"
#include "sim/run/input_files.hpp"
#include "sim/run/program_input.hpp"
#include "sim/trace/tracer.hpp"

namespace mlasim::dpi {
namespace {

Program program_from(const std::filesystem::path& file, std::string_view machine,
                     std::string_view arithmetic) {
  if (names_program(file)) {
    require(arithmetic.empty(), "the arithmetic of {} is already compiled in", file.string());
    return read_program_file(file).program;
  }
  if (arithmetic.empty()) arithmetic = name_of(default_arithmetic(file.string()));
  const Graph graph = load_model(file.string(), ArithmeticProfile(arithmetic));
  return lower(graph, load_machine(machine.empty() ? kDefaultMachine : machine));
}

class Model {
 public:
  Model(const Program& program, const Machine& machine)
      : board(program, machine), inputs_(inputs_of(program)) {}

  const TensorInfo& input(int index) const {
    require(index >= 0 && index < std::ssize(inputs_), "there is no input {}, only {}", index,
            inputs_.size());
    return inputs_[index];
  }

  void set_input(int index, std::int64_t offset, std::span<const std::byte> bytes) {
    const std::int64_t size = input(index).byte_size();
    require(offset >= 0 && offset <= size - std::ssize(bytes),
            "{} bytes at {} leave an input of {}", bytes.size(), offset, size);
    std::ranges::copy(bytes, given_.try_emplace(index, size).first->second.begin() + offset);
  }

  void start_frame() {
    std::vector<Tensor> tensors = random_inputs(inputs_, seed)(frames_);
    for (const auto& [index, bytes] : given_) {
      tensors[index] = {inputs_[index].type, inputs_[index].shape, SharedBytes(bytes)};
    }
    board.start_frame(tensors);
    ++frames_;
  }

  void give_place(const std::vector<Port>& ports, int index, long long* address,
                  long long* size) const {
    require(index >= 0 && index < std::ssize(ports), "there is no port {}, only {}", index,
            ports.size());
    give(address, ports[index].offset);
    give(size, board.program().tensors[ports[index].tensor].byte_size());
  }

  Scoreboard board;
  std::uint64_t seed = 0;
  std::array<std::string, 2> texts;  ///< Those that the last call gave.

 private:
  std::vector<TensorInfo> inputs_;
  std::map<int, std::vector<std::byte>> given_;
  int frames_ = 0;
};

int with_model(void* handle, const auto& work) {
  return guarded([&] { work(behind<Model>(handle)); });
}

template <class Byte, class Void>
std::span<Byte> bytes_at(Void* data, int size) {
  require(size >= 0 && (data != nullptr || size == 0), "there are no {} bytes of data", size);
  return {static_cast<Byte*>(data), static_cast<std::size_t>(size)};
}

}  // namespace
}  // namespace mlasim::dpi

using namespace mlasim;
using namespace mlasim::dpi;

int mlasim_load(const char* file, const char* machine, const char* arithmetic, void** model) {
  return guarded([&] {
    require(model != nullptr, "there is no place for the handle");
    *model = nullptr;
    const Program program = program_from(text_of(file), text_of(machine), text_of(arithmetic));
    const Machine chosen = text_of(machine).empty() ? program.machine : load_machine(machine);
    *model = std::make_unique<Model>(program, chosen).release();
  });
}

void mlasim_free(void* model) { const std::unique_ptr<Model> owner(static_cast<Model*>(model)); }

int mlasim_seed(void* model, long long seed) {
  return with_model(model, [&](Model& m) { m.seed = seed; });
}

int mlasim_input_file(void* model, int input, const char* file) {
  return with_model(model, [&](Model& m) {
    const std::filesystem::path path = text_of(file);
    m.set_input(input, 0, load_inputs({&path, 1}, {&m.input(input), 1}, 1).source(0)[0].bytes());
  });
}

int mlasim_input_bytes(void* model, int input, long long offset, const void* data, int size) {
  return with_model(
      model, [&](Model& m) { m.set_input(input, offset, bytes_at<const std::byte>(data, size)); });
}

int mlasim_input_place(void* model, int input, long long* address, long long* size) {
  return with_model(
      model, [&](Model& m) { m.give_place(m.board.program().inputs, input, address, size); });
}

int mlasim_output_place(void* model, int output, long long* address, long long* size) {
  return with_model(
      model, [&](Model& m) { m.give_place(m.board.program().outputs, output, address, size); });
}

int mlasim_start_frame(void* model) {
  return with_model(model, [](Model& m) { m.start_frame(); });
}

int mlasim_end_frame(void* model) {
  return with_model(model, [](Model& m) { m.board.end_frame(); });
}

int mlasim_step(void* model, const char* unit) {
  return with_model(model, [&](Model& m) {
    m.board.step(text_of(unit).empty() ? std::nullopt : std::optional(m.board.unit_called(unit)));
  });
}

int mlasim_retired(void* model, const char** unit, long long* sequence, int* pc,
                   const char** assembly, int* writes) {
  // A simulator copies a string that it is given even if the call fails.
  give(unit, "");
  give(assembly, "");
  return with_model(model, [&](Model& m) {
    const Prediction& latest = m.board.latest();
    m.texts = {trace::unit_name(latest.unit.core, latest.unit.kind), to_string(latest.operation)};
    give(unit, m.texts[0].c_str());
    give(assembly, m.texts[1].c_str());
    give(sequence, latest.sequence);
    give(pc, latest.position);
    give(writes, latest.runs.size());
  });
}

int mlasim_written(void* model, int write, const char** memory, long long* address,
                   long long* size) {
  give(memory, "");
  return with_model(model, [&](Model& m) {
    const std::vector<Prediction::Run>& runs = m.board.latest().runs;
    require(write >= 0 && write < std::ssize(runs), "there is no write {}, only {}", write,
            runs.size());
    m.texts[0] = to_string(runs[write].memory);
    give(memory, m.texts[0].c_str());
    give(address, runs[write].address);
    give(size, runs[write].bytes.size());
  });
}

int mlasim_check_write(void* model, const char* unit, const char* memory, long long address,
                       const void* data, const void* strobe, int size) {
  return with_model(model, [&](Model& m) {
    const auto bytes = bytes_at<const std::byte>(data, size);
    const auto strobe_size = static_cast<int>(strobe != nullptr ? ceil_div(size, 8) : 0);
    m.board.check_write(m.board.unit_called(text_of(unit)), m.board.memory_called(text_of(memory)),
                        address, bytes, bytes_at<const std::byte>(strobe, strobe_size));
  });
}

int mlasim_check_retire(void* model, const char* unit) {
  return with_model(model,
                    [&](Model& m) { m.board.check_retire(m.board.unit_called(text_of(unit))); });
}

int mlasim_read(void* model, const char* memory, long long address, void* data, int size) {
  return with_model(model, [&](Model& m) {
    m.board.read(m.board.memory_called(text_of(memory)), address, bytes_at<std::byte>(data, size));
  });
}
