#include "sim/cli/trace_commands.hpp"
#include "sim/python/conversions.hpp"
#include "sim/python/interruptible.hpp"
#include "sim/python/options.hpp"
#include "sim/report/text.hpp"

namespace mlasim::python {
namespace {

nb::tuple compare_files(const nb::list& words) {
  const cli::Arguments arguments = parse_options("compare", words);
  const trace::Comparison comparison =
      interruptibly([&] { return cli::compare_as_asked(arguments); });
  cli::require_same_run(comparison);
  std::string text = verdicts_text(comparison);
  if (const trace::Divergence* first = comparison.divergence()) {
    text += printable_message(describe(*first)) + '\n';
  }
  return nb::make_tuple(to_str(comparison_json(comparison)), to_str(text));
}

}  // namespace

void bind_comparison(nb::module_& module) { module.def("compare_files", compare_files); }

}  // namespace mlasim::python
