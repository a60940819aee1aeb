// Bins follow from the type of each field, so a new field gets its own with no change here.

#include "isa/program/base_subset.hpp"
#include "isa/program/instruction_rules.hpp"
#include "kernels/core/error.hpp"
#include "sim/generate/operand_walk.hpp"
#include "sim/generate/samplers.hpp"

namespace mlasim::generation {
namespace {

/// The fields that do not vary within the base subset.
template <class Op>
bool is_fixed(std::string_view name) {
  return name == "weight_order" || name == "real" || name == "wrap" || name == "function" ||
         name == "skip_padding" || (std::is_same_v<Op, Table> && name == "count");
}

class FieldSampler {
 public:
  FieldSampler(BinCounter& counter, const Operation& operation, const GenerateOptions& options)
      : counter_(counter), operation_(operation), options_(options), topology_(options.machine) {}

  void note(bool hit, std::string_view field, std::string_view what) {
    counter_.note(CoverageGroup::kFields, hit, "{}: {} {}", mnemonic(operation_), field, what);
  }

  /// `field` is a part of the operation. When bins are declared, it holds its default.
  template <class T>
  void sample(const std::string& name, T& field) {
    if constexpr (NamedEnum<T>) {
      sample_choice(name, field);
    } else if constexpr (std::is_same_v<T, Register>) {
      note(field == Register{}, name, "is r0");
      note(field != Register{}, name, "is another register");
    } else if constexpr (std::is_same_v<T, bool>) {
      note(field, name, "is true");
      note(!field, name, "is false");
    } else if constexpr (std::is_signed_v<T> && std::is_integral_v<T>) {
      note(field < 0, name, "is negative");
      note(field == 0, name, "is zero");
      note(field > 0, name, "is positive");
    } else if constexpr (std::is_integral_v<T>) {
      note(field <= 1, name, "is 0 or 1");
      note(field > 1, name, "is above 1");
    } else if constexpr (std::is_class_v<T>) {
      sample_parts(name, field);
    }
  }

  void sample_strides(const char* name, const auto& operand, const Extents& shape) {
    bool zero = false;
    bool negative = false;
    for (std::size_t axis = 0; axis < operand.strides.size(); ++axis) {
      zero |= shape[axis] > 1 && operand.strides[axis] == 0;
      negative |= shape[axis] > 1 && operand.strides[axis] < 0;
    }
    note(negative, name, "has a negative stride");
    const std::string_view field = name;
    if (field != "output" && field != "to") note(zero, name, "has a stride of zero");
  }

 private:
  template <NamedEnum E>
  void sample_choice(const std::string& name, E& field) {
    if (!counter_.declaring()) return note(true, name, fmt::format("is {}", name_of(field)));
    const E usual = field;
    for (std::size_t code = 0; code < names(usual).size(); ++code) {
      field = static_cast<E>(code);
      if constexpr (std::is_same_v<E, ElementType>) {
        if (is_float(field) && !options_.allows<Convert>()) continue;
      }
      if (is_legal()) note(false, name, fmt::format("is {}", name_of(field)));
    }
    field = usual;
  }

  bool is_legal() const {
    try {
      check_instruction({operation_}, tile_at(0, 0), 1, topology_);
      return !beyond_base_subset(operation_);
    } catch (const InputError&) {
      return false;
    }
  }

  void sample_parts(const std::string& name, const Extents& shape) {
    for (const int axis : {0, 1, 2}) {
      note(shape[axis] > 1, name, fmt::format("is above 1 on axis {}", axis));
    }
    note(shape[3] == 1, name, "ends in 1");
    note(shape[3] > 1 && shape[3] % 2 == 1, name, "ends in an odd extent");
    note(shape[3] % 16 == 0, name, "ends in a multiple of 16");
    note(shape[3] > 16 && shape[3] % 16 != 0, name, "ends in a part of a block of 16");
  }
  void sample_parts(const std::string& name, const LocalAddress& address) {
    note(address.offset % 2 == 1, name, "is at an odd address");
  }
  void sample_parts(const std::string& name, const Address& address) {
    note(address.offset % 2 == 1, name, "is at an odd address");
    for (const Place place : {kLocal, tile_at(0, 0), ev_core(0), kL2, kDram}) {
      if (place != kLocal && !topology_.contains(place)) continue;
      note(address.place.kind == place.kind, name, fmt::format("is in {}", name_of(place.kind)));
    }
  }
  void sample_parts(const std::string& name, Pattern& pattern) { sample(name, pattern.address); }
  void sample_parts(const std::string& name, Operand& operand) {
    sample(name, operand.type);
    sample(name, operand.address);
  }
  void sample_parts(const std::string& name, const Window& window) {
    note(window.input[0] == 0 || window.input[1] == 0, name, "has no input");
    for (const int axis : {0, 1}) {
      const char* const along = axis == 0 ? "rows" : "columns";
      note(window.size[axis] > 1, name, fmt::format("has several {}", along));
      note(window.stride[axis] > 1, name, fmt::format("strides over {}", along));
      note(window.size[axis] > 1 && window.dilation[axis] > 1, name,
           fmt::format("dilates {}", along));
      note(window.pad[axis] > 0, name, fmt::format("pads {}", along));
    }
  }

  BinCounter& counter_;
  const Operation& operation_;
  const GenerateOptions& options_;
  Topology topology_;
};

}  // namespace

void sample_fields(BinCounter& counter, Operation operation, const GenerateOptions& options) {
  FieldSampler sampler(counter, operation, options);
  std::visit(
      [&]<class Op>(Op& op) {
        const auto is_read = [&](std::string_view name) {
          if constexpr (std::is_same_v<Op, Alu>) return name != name_of(op.immediate);
          return name != "target";
        };
        Op::fields(op, [&](const char* name, auto& field, const char*) {
          if (is_read(name) && !is_fixed<Op>(name)) sampler.sample(name, field);
        });
        for_each_operand(op, [&](const char* name, const auto& operand, const Extents& shape) {
          if (is_read(name)) sampler.sample_strides(name, operand, shape);
        });
        for_each_address(op, [&](const auto& address) {
          if (!options.allows<Scalar>()) return;
          sampler.note(address.base != Register{}, "an address", "adds a register");
        });
      },
      operation);
}

}  // namespace mlasim::generation
