#include "models/memory/interconnect.hpp"

namespace mlasim {

Interconnect::Interconnect(const sc_core::sc_module_name& name, const Machine& machine,
                           Actions& actions)
    : sc_module(name), topology_(machine), mesh_(machine, actions) {
  for (int index = 0; index < topology_.places(); ++index) {
    const Place place = places_.emplace_back(topology_.place(index));
    auto& memory = memories_.emplace_back();
    if (topology_.capacity(place.kind) > Bytes{}) {
      memory = std::make_unique<Initiator<Access>>(sc_core::sc_gen_unique_name("memory"));
    }
    if (index < topology_.cores()) {
      cores_.push_back(
          std::make_unique<Initiator<SignalMessage>>(sc_core::sc_gen_unique_name("core")));
    }
  }
}

void Interconnect::attach(Place memory, Target<Access>& port) {
  memories_[topology_.index(memory)]->bind(port);
}

void Interconnect::attach(Place core, Target<SignalMessage>& semaphores) {
  cores_[topology_.index(core)]->bind(semaphores);
}

// A request goes to the source, and the data goes from there straight to each destination.
Passage Interconnect::route(const TransferRequest& request) {
  const auto& [core, source, destination] = request;
  const Place from = source != nullptr ? seen_from(core, source->place) : core;
  const Place to = seen_from(core, destination->place);

  Passage passage = Passage::through(Level::kMeshLinks, now(), mesh_.delay(core, from));
  if (source != nullptr) passage += memories_[topology_.index(from)]->send(*source);
  passage += mesh_.carry(from, to, destination->traffic);
  Passage writes{now()};
  topology_.for_each_index(topology_.index(core), to, [&](int memory) {
    writes |= memories_[memory]->send(*request.destination);
  });
  return passage += writes;
}

Passage Interconnect::route(const SignalMessage& message) {
  const int sender = core_of(message.sender);
  Passage passage{now()};
  topology_.for_each_index(sender, message.signal.cores, [&](int core) {
    const Cycle distance = core == sender ? Cycle{} : mesh_.delay(places_[sender], places_[core]);
    passage.wait_for(
        cores_[core]->send({message.sender, message.signal, message.at + Cycle{1} + distance}));
  });
  return passage;
}

}  // namespace mlasim
