#include "sdk/conformance/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace hawser::conformance {
namespace {

std::atomic<int64_t> first_interrupt_ms = -1;

void OnInterrupt(int /*signal*/) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  // `timeout` and CI runners send one signal to the process and another to its group.
  int64_t first = -1;
  if (!first_interrupt_ms.compare_exchange_strong(first, now_ms) && now_ms - first >= 1000) {
    _exit(kExitInterrupted);
  }
}

}  // namespace

void CatchInterrupts() {
  struct sigaction action = {};
  action.sa_handler = OnInterrupt;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);
  // A reader that goes away, as `head` does, must not keep us from cleaning up.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
}

bool Interrupted() { return first_interrupt_ms >= 0; }

}  // namespace hawser::conformance
