#include "host/ctl/interrupt.h"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

namespace hawser::host::ctl {
namespace {

struct Interruption {
  sem_t arrived;
  std::atomic<int> signal;
};

Interruption& TheInterruption() {
  static constinit Interruption interruption{};
  return interruption;
}

// A handler may not touch the heap, so a thread does the work. That thread does not use sigwait(),
// since the programs that hawserctl runs would inherit the blocked signals.
void NoteInterruption(int signal) {
  TheInterruption().signal = signal;
  sem_post(&TheInterruption().arrived);
}

void RemoveAndDie(const std::string& folder) {
  while (sem_wait(&TheInterruption().arrived) != 0) {
  }
  // A plugin that is just starting may add a file meanwhile.
  std::error_code error;
  for (int tries = 0; tries < 3; ++tries) {
    std::filesystem::remove_all(folder, error);
    if (!error) break;
  }
  const int signal = TheInterruption().signal;
  (void)std::signal(signal, SIG_DFL);
  (void)std::raise(signal);
}

}  // namespace

void RemoveIfInterrupted(std::string folder) {
  sem_init(&TheInterruption().arrived, 0, 0);
  std::thread(RemoveAndDie, std::move(folder)).detach();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, NoteInterruption) == SIG_IGN) (void)std::signal(signal, SIG_IGN);
  }
}

}  // namespace hawser::host::ctl
