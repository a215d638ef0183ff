// Commits the fault that its argument names, and is built like every other program. Unless a report
// follows, a run without reports proves nothing.

#include <cstdio>
#include <limits>
#include <string_view>
#include <thread>

#include "absl/synchronization/mutex.h"

namespace {

// Each thread holds a mutex, but not the same one.
int Race() {
  int count = 0;
  const auto add = [&count](absl::Mutex* mutex) {
    const absl::MutexLock lock(mutex);
    ++count;
  };
  absl::Mutex one;
  absl::Mutex other;
  std::thread first(add, &one);
  std::thread second(add, &other);
  first.join();
  second.join();
  return count;
}

// NOLINTBEGIN(clang-analyzer-cplusplus.*)
int UseAfterFree() {
  const int* const volatile number = new int(1);
  delete number;
  return *number;
}

// Several, since a stale pointer on the stack can hide one.
int Leak() {
  int sum = 0;
  for (int i = 0; i < 10; ++i) {
    const int* const volatile number = new int(i);
    sum += *number;
  }
  return sum;
}
// NOLINTEND(clang-analyzer-cplusplus.*)

int Overflow() {
  const volatile int most = std::numeric_limits<int>::max();
  return most + 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view fault = argc == 2 ? argv[1] : "";
  if (fault == "race") return Race();
  if (fault == "use-after-free") return UseAfterFree();
  if (fault == "leak") return Leak();
  if (fault == "overflow") return Overflow();
  std::fputs("usage: hawser-planted-fault race|use-after-free|leak|overflow\n", stderr);
  return 2;
}
