#pragma once

// TLM-2.0 plumbing, written once. A transaction is one whole access, transfer or signal. Its target
// answers at once with when it will be over, so it costs the kernel no event. The bytes themselves
// move in the datapath, so the sockets have a protocol of their own, and no generic payload.

#include <functional>
#include <new>
#include <stdexcept>
#include <tlm>
#include <utility>

#include "models/memory/clock.hpp"
#include "models/memory/passage.hpp"

namespace mlasim {

template <class Request>
struct Transaction {
  const Request& request;
  Passage& passage;  ///< The answer, which says more than an annotated delay could.
};

template <class Request>
struct Protocol {
  using tlm_payload_type = Transaction<Request>;
  using tlm_phase_type = tlm::tlm_phase;
};

/// Serves any number of initiators.
template <class Request>
class Target : public tlm::tlm_fw_transport_if<Protocol<Request>> {
 public:
  using Serve = std::function<Passage(const Request&)>;
  using Socket = tlm::tlm_target_socket<32, Protocol<Request>, 0, sc_core::SC_ZERO_OR_MORE_BOUND>;

  Target(const char* name, Serve serve) : serve_(std::move(serve)), socket_(name) {
    socket_.bind(*this);
  }

  Socket& socket() { return socket_; }

  void b_transport(Transaction<Request>& transaction, sc_core::sc_time& /*delay*/) override {
    // In place: a copy would have to wait for the stores that made the answer.
    new (&transaction.passage) Passage(serve_(transaction.request));
  }
  tlm::tlm_sync_enum nb_transport_fw(Transaction<Request>& transaction, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& delay) override {
    b_transport(transaction, delay);
    return tlm::TLM_COMPLETED;
  }
  bool get_direct_mem_ptr(Transaction<Request>& /*transaction*/, tlm::tlm_dmi& /*dmi*/) override {
    return false;
  }
  unsigned transport_dbg(Transaction<Request>& /*transaction*/) override { return 0; }

 private:
  Serve serve_;
  Socket socket_;
};

template <class Request>
class Initiator : public tlm::tlm_bw_transport_if<Protocol<Request>> {
 public:
  // Inlined, the socket's constructor draws a false warning from g++ 12.
  [[gnu::noinline]] explicit Initiator(const char* name) : socket_(name) { socket_.bind(*this); }

  void bind(Target<Request>& target) { socket_.bind(target.socket()); }

  Passage send(const Request& request) {
    Passage passage;
    Transaction<Request> transaction{request, passage};
    sc_core::sc_time delay;
    socket_->b_transport(transaction, delay);
    return passage;
  }

  tlm::tlm_sync_enum nb_transport_bw(Transaction<Request>& /*transaction*/,
                                     tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    throw std::logic_error("a target answered a blocking transaction later");
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

 private:
  tlm::tlm_initiator_socket<32, Protocol<Request>> socket_;
};

}  // namespace mlasim
