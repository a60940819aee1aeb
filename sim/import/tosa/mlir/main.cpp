// mlasim_mlir.so: MLIR's parser and verifier, and a walk over what they give. It uses only MLIR's
// generic classes, since the dialects' own headers take minutes to compile.

#include <llvm/Support/raw_ostream.h>
#include <mlir-c/Dialect/Func.h>
#include <mlir-c/Dialect/Quant.h>
#include <mlir-c/Dialect/Tosa.h>
#include <mlir/CAPI/IR.h>
#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/Diagnostics.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <mlir/Parser/Parser.h>

#include <map>
#include <set>

#include "kernels/core/error.hpp"
#include "sim/import/tosa/description.hpp"

namespace mlasim::tosa {
namespace {

using enum ElementType;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

/// Tells the locations that the parser gives from those that the text has.
constexpr auto kSourceName = "<model>";
/// One number in the text can stand for a constant of any size.
constexpr std::int64_t kMostRepeatedBytes = std::int64_t{1} << 30;
/// Of calls, branches and loops together.
constexpr std::size_t kMostDepth = 64;

template <class Printable>
std::string printed(Printable thing) {
  std::string text;
  llvm::raw_string_ostream(text) << thing;
  return text;
}

std::string name_of(mlir::Operation& op) { return op.getName().getStringRef().str(); }

/// Empty if a `loc` in the text has replaced the line with something else.
std::string line_of(mlir::Location location) {
  const auto found = location->findInstanceOf<mlir::FileLineColLoc>();
  return found && found.getFilename() == kSourceName ? fmt::format("line {}", found.getLine()) : "";
}

ElementType element_type(mlir::Type type) {
  static const std::map<std::string, ElementType> known = {{"i1", kBool},
                                                           {"i4", kInt4},
                                                           {"i8", kInt8},
                                                           {"i16", kInt16},
                                                           {"i32", kInt32},
                                                           {"i48", kInt48},
                                                           {"i64", kInt64},
                                                           {"index", kInt64},
                                                           {"ui8", kUint8},
                                                           {"ui16", kUint16},
                                                           {"f16", kFloat16},
                                                           {"bf16", kBfloat16},
                                                           {"f32", kFloat32},
                                                           {"f8E4M3FN", kFloat8E4M3},
                                                           {"f8E5M2", kFloat8E5M2},
                                                           {"f6E2M3FN", kFloat6E2M3},
                                                           {"f6E3M2FN", kFloat6E3M2},
                                                           {"f4E2M1FN", kFloat4E2M1},
                                                           {"f8E8M0FNU", kFloat8E8M0},
                                                           {"!tosa.mxint8", kMxInt8}};
  std::string name;
  if (mlirTypeIsAQuantizedType(wrap(type))) {
    name = fmt::format("{}i{}", mlirQuantizedTypeIsSigned(wrap(type)) ? "" : "u",
                       mlirQuantizedTypeGetStorageTypeIntegralWidth(wrap(type)));
  } else {
    name = printed(type);
  }
  const auto found = known.find(name.starts_with("si") ? name.substr(1) : name);
  require(found != known.end(), "the type {} is not supported", name);
  return found->second;
}

Value value_of(std::string name, mlir::Type type) {
  const auto tensor = dyn_cast<mlir::TensorType>(type);
  if (!tensor) {
    if (printed(type).starts_with("!tosa.shape")) {
      return {std::move(name), kInt64, std::nullopt, true};
    }
    return {std::move(name), element_type(type), Shape{}};
  }
  Value value{std::move(name), element_type(tensor.getElementType())};
  if (!tensor.hasRank()) return value;
  value.shape.emplace();
  for (const std::int64_t extent : tensor.getShape()) {
    value.shape->push_back(std::max<std::int64_t>(extent, -1));
  }
  return value;
}

SharedBytes repeated(llvm::ArrayRef<char> part, std::int64_t count) {
  const std::span bytes = std::as_bytes(std::span(part.data(), part.size()));
  std::vector<std::byte> all;
  all.reserve(bytes.size() * count);
  for (std::int64_t i = 0; i < count; ++i) all.insert(all.end(), bytes.begin(), bytes.end());
  return SharedBytes(std::move(all));
}

/// Nothing for an empty list.
std::optional<Tensor> tensor_of(mlir::Attribute stored, ElementType type) {
  const auto elements = dyn_cast_or_null<mlir::ElementsAttr>(stored);
  require(elements != nullptr, "its values are not an array");
  const Shape shape = elements.getShapedType().getShape().vec();
  if (shape == Shape{0}) return std::nullopt;
  validate(shape);
  const bool is_packed = !is_float(type) && bits_of(type) != 8 * size_of(type);
  if (auto resource = dyn_cast<mlir::DenseResourceElementsAttr>(stored)) {
    const mlir::AsmResourceBlob* blob = resource.getRawHandle().getBlob();
    require(blob != nullptr, "the file has left out its values");
    require(!is_packed, "{} in a dense_resource is not supported", mlasim::name_of(type));
    return Tensor(type, shape, repeated(blob->getData(), 1));
  }
  const auto dense = dyn_cast<mlir::DenseIntOrFPElementsAttr>(stored);
  require(dense != nullptr, "only dense constants are supported");
  const std::int64_t copies = dense.isSplat() ? element_count(shape) : 1;
  require(copies * size_of(type) <= kMostRepeatedBytes, "one value is repeated past {} bytes",
          kMostRepeatedBytes);
  if (!is_packed) return Tensor(type, shape, repeated(dense.getRawData(), copies));
  require(llvm::isa<mlir::IntegerType>(dense.getElementType()), "its values are not integers");
  std::vector<std::int64_t> values;
  for (const llvm::APInt& value : dense.getValues<llvm::APInt>()) {
    values.push_back(value.getSExtValue());
  }
  return Tensor::of_integers(type, shape, values);
}

Attribute attribute_of(mlir::Attribute stored) {
  if (const auto flag = dyn_cast<mlir::BoolAttr>(stored)) return flag.getValue();
  if (const auto whole = dyn_cast<mlir::IntegerAttr>(stored)) {
    const llvm::APInt value = whole.getValue();
    require(value.getBitWidth() <= 64, "{} is past 64 bits", printed(stored));
    return whole.getType().isUnsignedInteger() ? static_cast<std::int64_t>(value.getZExtValue())
                                               : value.getSExtValue();
  }
  if (const auto real = dyn_cast<mlir::FloatAttr>(stored)) return real.getValueAsDouble();
  if (const auto text = dyn_cast<mlir::StringAttr>(stored)) return text.str();
  if (const auto list = dyn_cast<mlir::DenseI64ArrayAttr>(stored)) return list.asArrayRef().vec();
  if (const auto list = dyn_cast<mlir::DenseI32ArrayAttr>(stored)) {
    return Shape(list.asArrayRef().begin(), list.asArrayRef().end());
  }
  // A type, as in i32, or a choice, as in #tosa.nan_mode<IGNORE>.
  const std::string text = printed(stored);
  const std::size_t open = text.find('<');
  return open == std::string::npos ? text : text.substr(open + 1, text.size() - open - 2);
}

std::string text_attribute(mlir::Operation& op, const char* name) {
  const auto text = op.getAttrOfType<mlir::StringAttr>(name);
  return text ? text.str() : "";
}

/// What a function calls one of its inputs or outputs, as TOSA's tools or TensorFlow's note it.
std::string port_name(mlir::Operation& function, bool input, unsigned position) {
  const auto ports = function.getAttrOfType<mlir::ArrayAttr>(input ? "arg_attrs" : "res_attrs");
  if (ports && position < ports.size()) {
    const auto notes = llvm::cast<mlir::DictionaryAttr>(ports[position]);
    for (const char* key : {"tosa.tensor_name", "ml_program.identifier"}) {
      if (const auto name = notes.getAs<mlir::StringAttr>(key)) return name.str();
    }
  }
  const auto entry = function.getAttrOfType<mlir::DictionaryAttr>("tf.entry_function");
  const auto list = entry ? entry.getAs<mlir::StringAttr>(input ? "inputs" : "outputs") : nullptr;
  llvm::SmallVector<llvm::StringRef> names;
  if (list) list.getValue().split(names, ',');
  return position < names.size() ? names[position].str() : "";
}

class Reader {
 public:
  explicit Reader(Description& model) : model_(model) {}

  void read(mlir::Block& top) {
    find_symbols(top);
    mlir::Operation& function = entry_function();
    model_.entry = read_region(function.getRegion(0));
    const Block& block = model_.blocks[model_.entry];
    for (const bool input : {false, true}) {
      const std::vector<ValueId>& ids = input ? block.inputs : block.outputs;
      for (unsigned i = 0; i < ids.size(); ++i) {
        const std::string name = port_name(function, input, i);
        if (!name.empty()) model_.values[ids[i]].name = name;
      }
    }
  }

 private:
  mlir::Operation& entry_function() const {
    if (functions_.contains("main")) return *functions_.at("main");
    std::vector<mlir::Operation*> candidates;
    for (const auto& [name, function] : functions_) {
      if (functions_.size() == 1 || text_attribute(*function, "sym_visibility") != "private") {
        candidates.push_back(function);
      }
    }
    require(candidates.size() == 1,
            "there must be one function that is public, or one called main, but there are {}",
            candidates.size());
    return *candidates.front();
  }

  ValueId add(Value value) {
    model_.values.push_back(std::move(value));
    return model_.values.size() - 1;
  }

  ValueId define(mlir::Value value, std::string name) {
    return ids_[value.getAsOpaquePointer()] = add(value_of(std::move(name), value.getType()));
  }

  std::vector<ValueId> operands_of(mlir::Operation& op) const {
    std::vector<ValueId> ids;
    for (const mlir::Value value : op.getOperands()) {
      const auto found = ids_.find(value.getAsOpaquePointer());
      require(found != ids_.end(), "it uses a value before that is defined");
      ids.push_back(found->second);
    }
    return ids;
  }

  void find_symbols(mlir::Block& block) {
    for (mlir::Operation& op : block) {
      const std::string name = name_of(op);
      if (name == "builtin.module") find_symbols(op.getRegion(0).front());
      if (name == "tosa.variable") declare_variable(op);
      if (name == "func.func" && !op.getRegion(0).empty()) {
        const std::string symbol = text_attribute(op, "sym_name");
        require(functions_.emplace(symbol, &op).second, "two functions are called @{}", symbol);
      }
    }
  }

  void declare_variable(mlir::Operation& op) {
    Value value{.name = text_attribute(op, "sym_name"), .is_variable = true};
    within(fmt::format("the variable \"{}\"", value.name), [&] {
      value.type = element_type(op.getAttrOfType<mlir::TypeAttr>("type").getValue());
      const auto extents = tensor_of(op.getAttr("var_shape"), kInt64);
      value.shape = extents ? extents->integers() : Shape{};
      if (const auto initial = op.getAttr("initial_value")) {
        value.data = tensor_of(initial, value.type);
      }
    });
    variables_[value.name] = add(value);
  }

  ValueId variable_of(mlir::Operation& op) const {
    const std::string name = text_attribute(op, "name");
    require(variables_.contains(name), "there is no variable \"{}\"", name);
    return variables_.at(name);
  }

  /// Read once, however often its function is called.
  const std::optional<Tensor>& constant_of(mlir::Operation& op, ElementType type) {
    if (constants_.contains(&op)) return constants_.at(&op);
    mlir::Attribute stored = op.getAttr(name_of(op) == "arith.constant" ? "value" : "values");
    if (llvm::isa<mlir::IntegerAttr, mlir::FloatAttr>(stored)) {
      const auto scalar = mlir::RankedTensorType::get({}, op.getResult(0).getType());
      stored = mlir::DenseElementsAttr::get(scalar, llvm::ArrayRef(stored));
    }
    return constants_[&op] = tensor_of(stored, type);
  }

  void read_operation(mlir::Operation& op, Operation& operation) {
    // Converters leave these two of other dialects behind.
    if (operation.name == "arith.constant") operation.name = "tosa.const";
    if (operation.name == "tensor.cast") operation.name = "tosa.identity";
    require(operation.name.starts_with("tosa."), "only TOSA's operators are supported");
    operation.operands = operands_of(op);
    const auto label = op.getLoc()->findInstanceOf<mlir::NameLoc>();
    const std::string name =
        label ? label.getName().str() : fmt::format("{}_{}", operation.name.substr(5), count_);
    for (const mlir::OpResult result : op.getResults()) {
      const unsigned number = result.getResultNumber();
      operation.results.push_back(
          define(result, number == 0 ? name : fmt::format("{}:{}", name, number)));
    }
    if (operation.name == "tosa.const" || operation.name == "tosa.const_shape") {
      Value& value = model_.values.back();
      value.data = constant_of(op, value.type);
      value.shape = value.data ? value.data->shape() : Shape{0};
      return;
    }
    if (operation.name == "tosa.variable_read") operation.operands = {variable_of(op)};
    if (operation.name == "tosa.variable_write") operation.results = {variable_of(op)};
    // Any others are notes that tools have left.
    if (const auto own = dyn_cast_or_null<mlir::DictionaryAttr>(op.getPropertiesAsAttribute())) {
      for (const mlir::NamedAttribute& each : own) {
        operation.attributes[each.getName().str()] = attribute_of(each.getValue());
      }
    }
    for (mlir::Region& region : op.getRegions()) operation.blocks.push_back(read_region(region));
  }

  /// The function's operations take the place of the call.
  void read_call(mlir::Operation& op, Block& block) {
    const std::string name = op.getAttrOfType<mlir::FlatSymbolRefAttr>("callee").getValue().str();
    require(functions_.contains(name), "the function @{} has no body", name);
    mlir::Region& body = functions_.at(name)->getRegion(0);
    require(!entered_.contains(&body), "the function @{} calls itself", name);
    const std::vector<ValueId> operands = operands_of(op);
    require(operands.size() == body.getNumArguments(), "@{} takes other operands", name);
    for (const mlir::BlockArgument argument : body.getArguments()) {
      ids_[argument.getAsOpaquePointer()] = operands[argument.getArgNumber()];
    }
    const std::vector<ValueId> results = read_operations(body, block);
    require(results.size() == op.getNumResults(), "@{} does not return its results", name);
    for (const mlir::OpResult result : op.getResults()) {
      ids_[result.getAsOpaquePointer()] = results[result.getResultNumber()];
    }
  }

  /// Appends them to `block`, and gives what the region yields or returns.
  std::vector<ValueId> read_operations(mlir::Region& region, Block& block) {
    require(region.hasOneBlock(), "a region must have just one block");
    entered_.insert(&region);
    require(entered_.size() <= kMostDepth, "calls and blocks are nested more than {} deep",
            kMostDepth);
    std::vector<ValueId> outputs;
    for (mlir::Operation& op : region.front()) {
      Operation operation{name_of(op), line_of(op.getLoc())};
      if (operation.place.empty()) operation.place = fmt::format("operator {}", count_);
      within(fmt::format("{} ({})", operation.place, operation.name), [&] {
        if (operation.name == "tosa.yield" || operation.name == "func.return") {
          outputs = operands_of(op);
        } else if (operation.name == "func.call") {
          read_call(op, block);
        } else if (operation.name == "tosa.variable") {
          declare_variable(op);
        } else {
          read_operation(op, operation);
          block.operations.push_back(operation);
        }
      });
      require(++count_ <= kMostOperations, "the model has more than {} operators", kMostOperations);
    }
    entered_.erase(&region);
    return outputs;
  }

  BlockId read_region(mlir::Region& region) {
    Block block;
    for (const mlir::BlockArgument argument : region.getArguments()) {
      block.inputs.push_back(define(argument, fmt::format("arg{}", argument.getArgNumber())));
    }
    block.outputs = read_operations(region, block);
    model_.blocks.push_back(std::move(block));
    return model_.blocks.size() - 1;
  }

  Description& model_;
  std::map<const void*, ValueId> ids_;
  std::map<std::string, ValueId> variables_;
  std::map<std::string, mlir::Operation*> functions_;
  std::map<const mlir::Operation*, std::optional<Tensor>> constants_;
  std::set<const mlir::Region*> entered_;  ///< Those that are being read.
  std::int64_t count_ = 0;
};

void read(std::string_view text, Description& model) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  for (const MlirDialectHandle dialect :
       {mlirGetDialectHandle__func__(), mlirGetDialectHandle__quant__(),
        mlirGetDialectHandle__tosa__()}) {
    mlirDialectHandleLoadDialect(dialect, wrap(&context));
  }
  context.printOpOnDiagnostic(false);
  std::string error;
  const mlir::ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic& diagnostic) {
    if (!error.empty() || diagnostic.getSeverity() != mlir::DiagnosticSeverity::Error) return;
    const std::string line = line_of(diagnostic.getLocation());
    error = (line.empty() ? "" : line + ": ") + diagnostic.str();
  });
  const mlir::OwningOpRef<mlir::Operation*> top =
      mlir::parseSourceString<mlir::ModuleOp>(text, mlir::ParserConfig(&context), kSourceName);
  require(top.get() != nullptr, "{}", error.empty() ? "this is not MLIR" : error);
  Reader(model).read(top.get()->getRegion(0).front());
}

}  // namespace
}  // namespace mlasim::tosa

/// `text` must have a null after it.
extern "C" [[gnu::visibility("default")]] mlasim::tosa::MlirReader mlasim_read_mlir;

void mlasim_read_mlir(std::string_view text, mlasim::tosa::Description& model,
                      std::string& refusal) {
  try {
    mlasim::tosa::read(text, model);
  } catch (const mlasim::InputError& error) {
    refusal = error.what();
  }
}
