#include "host/kube/client/loop_thread.h"

#include <pthread.h>

#include <csignal>

namespace hawser::kube {

LoopThread::LoopThread()
    : thread_([this] {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        loop_.Run();
      }) {}

void LoopThread::Stop() {
  if (!thread_.joinable()) return;
  loop_.Stop();
  thread_.join();
}

}  // namespace hawser::kube
