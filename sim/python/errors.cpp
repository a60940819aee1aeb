#include "kernels/core/cancellation.hpp"
#include "kernels/core/error.hpp"
#include "sim/python/bindings.hpp"
#include "sim/python/conversions.hpp"
#include "sim/report/text.hpp"

namespace mlasim::python {
namespace {

void raise_as(const char* class_name, const std::exception& error) {
  const nb::object type = nb::module_::import_("mlasim.errors").attr(class_name);
  PyErr_SetObject(type.ptr(), to_str(printable_message(error.what())).ptr());
}

// What is not caught here, nanobind turns into Python's nearest exception.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const Cancelled&) {
    PyErr_SetNone(PyExc_SystemExit);  // Python is ending, and this ends a thread quietly.
  } catch (const std::logic_error& error) {
    raise_as("InternalError", error);
  }
}

}  // namespace

void bind_errors(nb::module_& /*module*/) { nb::register_exception_translator(translate); }

}  // namespace mlasim::python
