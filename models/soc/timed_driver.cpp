#include "models/soc/timed_driver.hpp"

#include <chrono>
#include <cstdlib>
#include <mutex>

#include "kernels/core/cancellation.hpp"
#include "models/soc/soc.hpp"

// The library refers to this, although a program with a main() of its own never calls it.
extern "C" [[gnu::weak]] int sc_main(int /*count*/, char** /*arguments*/) { return EXIT_FAILURE; }

namespace mlasim {
namespace {

/// A kernel of our own, for as long as this lives. The standard allows one elaboration in a
/// process, but the reference library keeps all of that in a context, which can be swapped.
class FreshKernel {
 public:
  FreshKernel() {
    // Standard output is the user's, and the library prints its banner when it first starts.
    setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", /*replace=*/0);
    context_ = std::make_unique<sc_core::sc_simcontext>();
    outer_ = std::exchange(sc_core::sc_curr_simcontext, context_.get());
    outer_warnings_ =
        sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_THROW);
  }
  ~FreshKernel() {
    context_.reset();
    sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, outer_warnings_);
    sc_core::sc_curr_simcontext = outer_;
  }
  FreshKernel(const FreshKernel&) = delete;
  FreshKernel& operator=(const FreshKernel&) = delete;

 private:
  static std::unique_lock<std::timed_mutex> wait_for_turn() {
    static std::timed_mutex turn;
    std::unique_lock lock(turn, std::defer_lock);
    // By the system's clock, since g++ 12's thread sanitizer does not see a wait by the steady one.
    const auto soon = [] {
      return std::chrono::system_clock::now() + std::chrono::milliseconds(20);
    };
    while (!lock.try_lock_until(soon())) check_cancellation();
    return lock;
  }

  std::unique_lock<std::timed_mutex> lock_ = wait_for_turn();
  std::unique_ptr<sc_core::sc_simcontext> context_;
  sc_core::sc_simcontext* outer_;
  sc_core::sc_actions outer_warnings_;
};

}  // namespace

struct TimedDriver::Model {
  Model(const Program& program, const Machine& machine, Execution& execution, bool ideal_dram)
      : journal(program, execution.topology()),
        soc("soc", machine, execution, journal, ideal_dram) {}

  FreshKernel kernel;
  Journal journal;
  Soc soc;
};

TimedDriver::TimedDriver(const Program& program, const Machine& machine, Execution& execution,
                         bool ideal_dram)
    : model_(std::make_unique<Model>(program, machine, execution, ideal_dram)) {}

TimedDriver::~TimedDriver() = default;

FrameActivity TimedDriver::run_frame(Cycle start) {
  model_->soc.start_frame(start);
  if (sc_core::sc_pending_activity()) sc_core::sc_start();
  if (const auto& failure = model_->soc.chip().failure) std::rethrow_exception(failure);
  return model_->journal.end_frame();
}

std::int64_t TimedDriver::activations() const { return model_->soc.chip().activations; }

std::vector<LinkLoad> TimedDriver::links() const { return model_->soc.chip().interconnect.links(); }

Bytes TimedDriver::busiest_dram_window() const { return model_->soc.dram().busiest_window(); }

}  // namespace mlasim
