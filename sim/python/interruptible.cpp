#include "sim/python/interruptible.hpp"

#include <unistd.h>

#include <chrono>
#include <future>
#include <mutex>
#include <shared_mutex>

#include "kernels/core/cancellation.hpp"
#include "sim/python/bindings.hpp"

namespace mlasim::python {
namespace {

struct Shutdown {
  std::stop_source begun;
  std::thread::id by;
  std::shared_mutex working;  ///< Is shared by all work under way, and by whoever waits for it.
};

// Never destroyed, since a daemon thread may still call while the process ends.
Shutdown& ending = *new Shutdown;

/// The work of daemon threads must end before the static objects that it uses do.
void end_all_work() {
  const nb::gil_scoped_release unlocked;
  ending.by = std::this_thread::get_id();
  ending.begun.request_stop();
  const std::scoped_lock all_ended(ending.working);
}

}  // namespace

// The work gets a thread of its own, and this one looks for signals. Were the work to look, their
// handlers would run in the middle of whichever SystemC process it was in.
void run_interruptibly(const std::function<void()>& work) {
  std::stop_source stop;
  const std::stop_callback at_exit(ending.begun.get_token(), [&] { stop.request_stop(); });
  std::future<void> done = std::async(std::launch::async, [&] {
    const std::shared_lock lock(ending.working);
    const CancellationScope scope(stop.get_token());
    check_cancellation();
    work();
  });
  const auto is_done = [&] {
    std::shared_lock lock(ending.working);
    const nb::gil_scoped_release unlocked;
    const std::future_status status = done.wait_for(std::chrono::milliseconds(20));
    // Python ends a daemon thread that asks for the GIL now, in a way that C++ cannot unwind.
    if (ending.begun.stop_requested() && ending.by != std::this_thread::get_id()) {
      lock.unlock();
      while (true) pause();
    }
    return status == std::future_status::ready;
  };
  bool interrupted = false;
  while (!is_done()) {
    interrupted = interrupted || PyErr_CheckSignals() != 0;
    if (interrupted) stop.request_stop();
  }
  if (interrupted) throw nb::python_error();
  done.get();
}

void bind_interruptible(nb::module_& /*module*/) {
  nb::set_leak_warnings(false);  // A daemon thread keeps its objects to the end.
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(end_all_work));
}

}  // namespace mlasim::python
