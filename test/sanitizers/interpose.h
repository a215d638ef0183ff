// For functions that stand in front of an uninstrumented library's own, to tell ThreadSanitizer
// what those order.
#pragma once

#include <dlfcn.h>

#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
void __tsan_acquire(void* address);
void __tsan_release(void* address);
void __tsan_ignore_thread_begin();
void __tsan_ignore_thread_end();
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace hawser {

// The library's function of the same name as the caller.
[[gnu::noinline]] inline void* FindOriginal() {
  Dl_info caller = {};
  if (dladdr(__builtin_return_address(0), &caller) == 0 || caller.dli_sname == nullptr) abort();
  return dlsym(RTLD_NEXT, caller.dli_sname);
}

// What a library does within is not checked: a thread that gives up a mutex, for one, runs other
// threads' conditions while it still holds it.
struct Unobserved {
  Unobserved() { __tsan_ignore_thread_begin(); }
  ~Unobserved() { __tsan_ignore_thread_end(); }
};

template <typename Result, typename... Args>
Result CallUnobserved(void* original, Args... args) {
  const Unobserved unobserved;
  return reinterpret_cast<Result (*)(Args...)>(original)(args...);
}

// Acquires `address` when it goes out of scope.
struct AcquireAfter {
  ~AcquireAfter() { __tsan_acquire(const_cast<void*>(address)); }
  const void* address;
};

}  // namespace hawser

#define HAWSER_RETURN_ORIGINAL(Result, ...)             \
  static void* const original = hawser::FindOriginal(); \
  return hawser::CallUnobserved<Result>(original, __VA_ARGS__)
#define HAWSER_ACQUIRES(address) const hawser::AcquireAfter acquire = {address}
