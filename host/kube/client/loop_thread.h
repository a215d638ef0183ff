#pragma once

#include <thread>

#include "hawser/base/event_loop.h"

namespace hawser::kube {

// An EventLoop with a thread of its own. Its owner calls Stop() before destroying what the loop's
// closures use.
class LoopThread {
 public:
  LoopThread();
  LoopThread(const LoopThread&) = delete;
  LoopThread& operator=(const LoopThread&) = delete;
  ~LoopThread() { Stop(); }

  // When it returns, no closure is running or will run. Not for the loop's own thread.
  void Stop();
  [[nodiscard]] Executor& executor() { return loop_; }

 private:
  EventLoop loop_;
  std::thread thread_;
};

}  // namespace hawser::kube
