#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <set>
#include <utility>

#include "isa/machine/description.hpp"
#include "isa/machine/parameters.hpp"
#include "isa/program/assembly.hpp"
#include "isa/program/binary.hpp"
#include "isa/program/scanner.hpp"
#include "isa/program/spelling.hpp"
#include "isa/program/topology.hpp"

namespace mlasim {
namespace {

constexpr std::size_t kDataBytesPerLine = 32;

std::string word_or_quoted(const std::string& name) {
  return Scanner::is_word(name) ? name : quote(name);
}

/// Names may repeat but symbols may not, so a repeat gets a suffix, and keeps its name in `name=`.
template <class Item>
std::vector<std::string> unique_symbols(const std::vector<Item>& items) {
  std::set<std::string> taken;
  std::vector<std::string> symbols;
  for (const Item& item : items) {
    std::string symbol = item.name;
    while (!taken.insert(symbol).second) symbol += fmt::format(".{}", symbols.size());
    symbols.push_back(symbol);
  }
  return symbols;
}

class Disassembler {
 public:
  Disassembler(const Program& program, std::ostream& out)
      : program_(program),
        out_(out),
        layers_(unique_symbols(program.layers)),
        tensors_(unique_symbols(program.tensors)) {}

  void run() {
    print(".version {}\n", format_version(program_));
    print_machine(program_.machine);
    if (!layers_.empty()) print("\n");
    for (std::size_t i = 0; i < layers_.size(); ++i) print_layer(program_.layers[i], layers_[i]);
    if (!tensors_.empty()) print("\n");
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      print_tensor(program_.tensors[i], tensors_[i]);
    }
    print_buffers();
    for (const CustomCall& call : program_.custom_calls) print_call(call);
    for (const Port& port : program_.inputs) print_port("input", port);
    for (const Port& port : program_.outputs) print_port("output", port);
    for (const Stream& stream : program_.streams) print_stream(stream);
    // Last, as weights are most of the text and the least of its interest.
    for (const Constant& constant : program_.constants) print_constant(constant);
  }

 private:
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    out_ << fmt::format(format, std::forward<Args>(args)...);
  }

  std::string tensor_symbol(std::uint32_t index) const { return word_or_quoted(tensors_[index]); }

  void print_machine(const Machine& machine) {
    const Machine base = load_preset(base_preset(machine));
    print(".machine {}\n", base.name);
    if (machine.name != base.name) print(".set name={}\n", quote(machine.name));
    const std::vector<MachineParameter> usual = list_parameters(base);
    const std::vector<MachineParameter> actual = list_parameters(machine);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      if (actual[i].value != usual[i].value) print(".set {}={}\n", actual[i].key, actual[i].text);
    }
  }

  void print_layer(const Layer& layer, const std::string& symbol) {
    print(".layer {}", quote(symbol));
    if (!layer.op.empty()) print(" op={}", word_or_quoted(layer.op));
    if (layer.macs != 0) print(" macs={}", layer.macs);
    if (layer.name != symbol) print(" name={}", quote(layer.name));
    print("\n");
  }

  void print_info(const TensorInfo& tensor) {
    print(" {} {}", name_of(tensor.type), to_string(tensor.shape));
    const auto& [scales, zero_points, axis] = tensor.quantization;
    if (!scales.empty()) {
      print(" scales={} zero_points={}", fmt::join(scales, ","), fmt::join(zero_points, ","));
    }
    if (axis != 0) print(" axis={}", axis);
  }

  void print_call(const CustomCall& call) {
    print(".call {} attributes={}\n", quote(call.name), quote(call.attributes));
    for (const auto* list : {&call.inputs, &call.outputs}) {
      for (const TensorInfo& tensor : *list) {
        print("  .{}", list == &call.inputs ? "operand" : "result");
        print_info(tensor);
        print("{}\n", tensor.name.empty() ? "" : " name=" + quote(tensor.name));
      }
    }
  }

  void print_tensor(const ProgramTensor& tensor, const std::string& symbol) {
    print(".tensor {}", word_or_quoted(symbol));
    print_info(tensor);
    if (tensor.source != kNoIndex) print(" source={}", tensor.source);
    if (tensor.layer != kNoIndex) print(" layer={}", quote(layers_[tensor.layer]));
    if (tensor.alias_of != kNoIndex) print(" alias_of={}", tensor_symbol(tensor.alias_of));
    if (tensor.fused) print(" fused=true");
    if (tensor.is_state) print(" state=true");
    if (tensor.name != symbol) print(" name={}", quote(tensor.name));
    print("\n");
  }

  void print_buffers() {
    std::set<std::string> taken;
    for (const Buffer& buffer : program_.buffers) {
      std::string symbol = NameScope::is_free_name(buffer.name) ? buffer.name : "buffer";
      while (!taken.insert(symbol).second) symbol += fmt::format("_{}", taken.size());
      print(".buffer {} {} {} {}:{:#x}{}\n", symbol, name_of(buffer.type), to_string(buffer.shape),
            to_string(buffer.place), buffer.offset,
            symbol == buffer.name ? "" : " name=" + quote(buffer.name));
    }
  }

  void print_port(std::string_view directive, const Port& port) {
    print(".{} {} dram:{:#x}\n", directive, tensor_symbol(port.tensor), port.offset);
  }

  void print_stream(const Stream& stream) {
    print("\n.core {}\n", to_string(stream.core));
    std::set<std::size_t> targets;
    for (const Instruction& instruction : stream.instructions) {
      if (const auto* branch = std::get_if<Branch>(&instruction.operation)) {
        targets.insert(branch->target);
      }
    }
    // A layer lasts until the next .layer, so a program that has any states each core's first.
    std::optional<std::uint32_t> layer = layers_.empty() ? std::optional(kNoIndex) : std::nullopt;
    for (std::size_t i = 0; i < stream.instructions.size(); ++i) {
      const Instruction& instruction = stream.instructions[i];
      if (std::exchange(layer, instruction.layer) != instruction.layer) {
        print(".layer{}\n", layer == kNoIndex ? "" : " " + quote(layers_[instruction.layer]));
      }
      if (targets.contains(i)) print("i{}:\n", i);
      print_instruction(instruction, stream);
      const std::string source = source_location(program_, instruction);
      print("  # {}{}\n", i, source.empty() ? "" : ", from " + quote(source));
    }
    if (targets.contains(stream.instructions.size())) print("i{}:\n", stream.instructions.size());
  }

  void print_instruction(const Instruction& instruction, const Stream& stream) {
    if (const auto* branch = std::get_if<Branch>(&instruction.operation)) {
      print("  {} target=i{}", to_string(Branch{branch->when, branch->a, branch->b}),
            branch->target);
    } else {
      print("  {}", to_string(instruction.operation));
    }
    if (instruction.wait != Wait{}) print(" wait={}", spell(instruction.wait));
    if (instruction.signal != Signal{}) print(" signal={}", spell(instruction.signal));
    if (instruction.slice == kNoIndex) return;

    const auto& [tensor, frame, origin, extents] = stream.slices[instruction.slice];
    print(" slice={}", tensor_symbol(tensor));
    if (frame != natural_frame(program_.tensors[tensor].shape)) {
      print(" slice.frame={}", fmt::join(frame, ","));
    }
    if (origin != Extents{}) print(" slice.origin={}", fmt::join(origin, ","));
    if (extents != frame) print(" slice.extents={}", fmt::join(extents, ","));
  }

  void print_constant(const Constant& constant) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    const SharedBytes bytes = constant.load();
    print("\n");
    for (std::size_t start = 0; start < bytes.size(); start += kDataBytesPerLine) {
      std::string line =
          start == 0 ? fmt::format(".data dram:{:#x} hex ", constant.offset) : ".data hex ";
      for (const std::byte byte :
           bytes.span().subspan(start, std::min(kDataBytesPerLine, bytes.size() - start))) {
        line += kDigits[std::to_integer<std::size_t>(byte) / 16];
        line += kDigits[std::to_integer<std::size_t>(byte) % 16];
      }
      out_ << line << '\n';
    }
  }

  const Program& program_;
  std::ostream& out_;
  std::vector<std::string> layers_;
  std::vector<std::string> tensors_;
};

}  // namespace

void disassemble(const Program& program, std::ostream& out) { Disassembler(program, out).run(); }

}  // namespace mlasim
