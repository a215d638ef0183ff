// hawser: the host.
#include <pthread.h>

#include <csignal>
#include <iostream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "hawser/base/log.h"
#include "hawser/base/log_flags.h"
#include "hawser/base/tuning.h"
#include "hawser/tracing/tracing.h"
#include "host/app/host.h"
#include "host/options/options.h"

namespace {

// Runs the host, and stops it on one of `signals`, which every thread must have blocked.
absl::Status RunUntilSignalled(hawser::host::Options options, const sigset_t& signals) {
  hawser::host::Host host(std::move(options));
  std::thread waiter([&] {
    int signal = 0;
    sigwait(&signals, &signal);
    host.Stop();
  });
  absl::Status status = host.Run();
  pthread_kill(waiter.native_handle(), SIGINT);
  waiter.join();
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  hawser::TuneProcess();
  (void)std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  auto options = hawser::host::ParseOptions(std::vector<std::string>(argv + 1, argv + argc));
  if (!options.ok()) {
    hawser::LogError(options.status().message());
    return 2;
  }
  if (const auto& text = options->print_and_exit) {
    std::cout << *text;
    return 0;
  }
  hawser::ApplyLogOptions(options->logging);
  const auto tracing = hawser::tracing::Start("hawser");
  const absl::Status status = RunUntilSignalled(*std::move(options), signals);
  if (status.ok()) return 0;
  hawser::LogError(status.message());
  return 1;
}
