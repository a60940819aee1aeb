#pragma once

#include <memory>
#include <vector>

#include "isa/program/footprint.hpp"
#include "isa/program/topology.hpp"
#include "isa/program/vector_clock.hpp"
#include "models/memory/mesh.hpp"

namespace mlasim {

/// What a DMA unit asks for. A fill has no source.
struct TransferRequest {
  Place core;
  const Access* source = nullptr;
  const Access* destination = nullptr;
};

/// A signal on its way from the unit that sends it.
struct SignalMessage {
  UnitId sender = 0;
  Signal signal;
  Cycle at;  ///< When it leaves or, as a core receives it, when it arrives.
};

/// Joins every DMA unit to every memory, and every unit to every core's semaphores.
class Interconnect : public sc_core::sc_module {
 public:
  Interconnect(const sc_core::sc_module_name& name, const Machine& machine, Actions& actions);

  /// While the model is being built.
  void attach(Place memory, Target<Access>& port);
  void attach(Place core, Target<SignalMessage>& semaphores);

  std::vector<LinkLoad> links() const { return mesh_.loads(); }

  Target<TransferRequest> transfers{
      "transfers", [this](const TransferRequest& request) { return route(request); }};
  Target<SignalMessage> signals{"signals",
                                [this](const SignalMessage& message) { return route(message); }};

 private:
  Passage route(const TransferRequest& request);
  Passage route(const SignalMessage& message);

  Topology topology_;
  std::vector<Place> places_;  ///< By index.
  Mesh mesh_;
  std::vector<std::unique_ptr<Initiator<Access>>> memories_;  ///< By place.
  std::vector<std::unique_ptr<Initiator<SignalMessage>>> cores_;
};

}  // namespace mlasim
