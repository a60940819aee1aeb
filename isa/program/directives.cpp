// The lines of assembly that start with a dot.

#include <filesystem>
#include <stdexcept>

#include "isa/machine/description.hpp"
#include "isa/machine/parameters.hpp"
#include "isa/program/assembly.hpp"
#include "isa/program/program_draft.hpp"
#include "isa/program/reading.hpp"
#include "kernels/core/named_file.hpp"

namespace mlasim {
namespace {

using List = ProgramPart::List;

void read_version(Scanner& line) {
  const int version = read_integer<int>(line);
  require(version >= 1 && version <= kAssemblyVersion,
          "the file has version {}, but this mlasim reads up to version {}", version,
          kAssemblyVersion);
}

void read_machine(Scanner& line, ProgramDraft& draft) {
  require(!draft.machine_line, ".machine may come only once, and before any .set");
  const std::filesystem::path name = line.remainder();
  draft.program.machine = name.has_extension()
                              ? load_machine(named_file(draft.source, name.string()).string())
                              : load_preset(name.string());
  draft.machine_line = draft.line;
}

void read_setting(Scanner& line, ProgramDraft& draft) {
  const std::string_view key = line.word("KEY=VALUE");
  line.expect('=');
  set_parameter(draft.program.machine, key, line.remainder());
  draft.machine_line = draft.line;
}

void read_layer(Scanner& line, ProgramDraft& draft) {
  draft.layer = kNoIndex;
  if (line.at_end()) return;
  const std::string symbol = line.name("a layer's name");
  const auto known = draft.layers.find(symbol);
  Layer layer = known == draft.layers.end() ? Layer{symbol} : draft.program.layers[known->second];
  Keywords keywords(line);
  keywords.bind("op", layer.op);
  keywords.bind("macs", layer.macs);
  keywords.bind("name", layer.name);
  keywords.read_all();
  if (known == draft.layers.end()) {
    draft.layer = draft.layers[symbol] = draft.add(List::kLayers, draft.program.layers, layer);
  } else {
    draft.layer = known->second;
    require(layer == draft.program.layers[draft.layer],
            "line {} describes the layer \"{}\" differently",
            draft.lines.at({List::kLayers, draft.layer}), symbol);
  }
}

void bind_quantization(Keywords& keywords, Quantization& quantization) {
  keywords.bind("scales", quantization.scales);
  keywords.bind("zero_points", quantization.zero_points);
  keywords.bind("axis", quantization.axis);
}

void read_tensor(Scanner& line, ProgramDraft& draft) {
  const std::string symbol = line.name("a tensor's name");
  require(!draft.tensors.contains(symbol), "the tensor \"{}\" is declared twice", symbol);
  ProgramTensor tensor{{symbol}};
  read_type_and_shape(line, tensor);

  Keywords keywords(line);
  bind_quantization(keywords, tensor.quantization);
  keywords.bind("source", tensor.source);
  keywords.on("layer", [&] { tensor.layer = read_symbol(line, draft.layers, "layer"); });
  keywords.on("alias_of", [&] { tensor.alias_of = read_symbol(line, draft.tensors, "tensor"); });
  keywords.bind("fused", tensor.fused);
  keywords.bind("state", tensor.is_state);
  keywords.bind("name", tensor.name);
  keywords.read_all();
  draft.tensors[symbol] = draft.add(List::kTensors, draft.program.tensors, std::move(tensor));
}

void read_call(Scanner& line, ProgramDraft& draft) {
  CustomCall call{line.name("a custom operator's name")};
  Keywords keywords(line);
  keywords.bind("attributes", call.attributes);
  keywords.read_all();
  draft.add(List::kCalls, draft.program.custom_calls, std::move(call));
}

void read_call_tensor(Scanner& line, ProgramDraft& draft,
                      std::vector<TensorInfo> CustomCall::* list) {
  require(!draft.program.custom_calls.empty(), "no .call comes before this line");
  TensorInfo& tensor = (draft.program.custom_calls.back().*list).emplace_back();
  read_type_and_shape(line, tensor);
  Keywords keywords(line);
  bind_quantization(keywords, tensor.quantization);
  keywords.bind("name", tensor.name);
  keywords.read_all();
}

void read_constant(Scanner& line, ProgramDraft& draft) {
  const std::string name(line.word("a constant's name"));
  line.expect('=');
  draft.scope.define(name, read_expression(line));
}

}  // namespace

std::uint32_t read_symbol(Scanner& line, const Symbols& symbols, std::string_view what) {
  const std::string name = line.name("a name");
  const auto found = symbols.find(name);
  require(found != symbols.end(), "no .{} above this line declares \"{}\"", what, name);
  return found->second;
}

void read_type_and_shape(Scanner& line, TensorInfo& tensor) {
  tensor.type = from_name<ElementType>("type", line.word("an element type"));
  line.expect('[');
  if (!line.accept(']')) {
    read(line, tensor.shape);
    line.expect(']');
  }
  validate(tensor.shape);
}

void read_directive(Scanner& line, ProgramDraft& draft) {
  switch (from_name<Directive>("directive", line.word("a directive"))) {
    case Directive::kVersion:
      return read_version(line);
    case Directive::kMachine:
      return read_machine(line, draft);
    case Directive::kSet:
      return read_setting(line, draft);
    case Directive::kLayer:
      return read_layer(line, draft);
    case Directive::kTensor:
      return read_tensor(line, draft);
    case Directive::kInput:
      draft.add(List::kInputs, draft.program.inputs, read_port(line, draft));
      return;
    case Directive::kOutput:
      draft.add(List::kOutputs, draft.program.outputs, read_port(line, draft));
      return;
    case Directive::kData:
      return read_data(line, draft);
    case Directive::kBuffer:
      return read_buffer(line, draft);
    case Directive::kConst:
      return read_constant(line, draft);
    case Directive::kCall:
      return read_call(line, draft);
    case Directive::kOperand:
      return read_call_tensor(line, draft, &CustomCall::inputs);
    case Directive::kResult:
      return read_call_tensor(line, draft, &CustomCall::outputs);
    default:
      throw std::logic_error("a block's directive was left unread");
  }
}

}  // namespace mlasim
