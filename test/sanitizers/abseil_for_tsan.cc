// Tells ThreadSanitizer what the distribution's Abseil does. That is not instrumented, so its locks
// would order nothing, and all that they guard would seem to race.

#include <cstdint>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "interpose.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma clang diagnostic ignored "-Wthread-safety-analysis"
namespace absl {

void Mutex::Lock() {
  HAWSER_ACQUIRES(this);
  HAWSER_RETURN_ORIGINAL(void, this);
}

void Mutex::ReaderLock() {
  HAWSER_ACQUIRES(this);
  HAWSER_RETURN_ORIGINAL(void, this);
}

bool Mutex::TryLock() {
  HAWSER_ACQUIRES(this);
  HAWSER_RETURN_ORIGINAL(bool, this);
}

void Mutex::LockWhen(const Condition& condition) {
  HAWSER_ACQUIRES(this);
  HAWSER_RETURN_ORIGINAL(void, this, &condition);
}

void Mutex::Unlock() {
  __tsan_release(this);
  HAWSER_RETURN_ORIGINAL(void, this);
}

void Mutex::ReaderUnlock() {
  __tsan_release(this);
  HAWSER_RETURN_ORIGINAL(void, this);
}

void Mutex::Await(const Condition& condition) {
  __tsan_release(this);
  HAWSER_ACQUIRES(this);
  HAWSER_RETURN_ORIGINAL(void, this, &condition);
}

bool Mutex::AwaitWithDeadline(const Condition& condition, Time deadline) {
  __tsan_release(this);
  HAWSER_ACQUIRES(this);
  HAWSER_RETURN_ORIGINAL(bool, this, &condition, deadline);
}

bool Mutex::AwaitWithTimeout(const Condition& condition, Duration timeout) {
  __tsan_release(this);
  HAWSER_ACQUIRES(this);
  HAWSER_RETURN_ORIGINAL(bool, this, &condition, timeout);
}

void CondVar::Wait(Mutex* mutex) {
  __tsan_release(mutex);
  HAWSER_ACQUIRES(mutex);
  HAWSER_RETURN_ORIGINAL(void, this, mutex);
}

bool CondVar::WaitWithDeadline(Mutex* mutex, Time deadline) {
  __tsan_release(mutex);
  HAWSER_ACQUIRES(mutex);
  HAWSER_RETURN_ORIGINAL(bool, this, mutex, deadline);
}

bool CondVar::WaitWithTimeout(Mutex* mutex, Duration timeout) {
  __tsan_release(mutex);
  HAWSER_ACQUIRES(mutex);
  HAWSER_RETURN_ORIGINAL(bool, this, mutex, timeout);
}

void Notification::Notify() {
  __tsan_release(&notified_yet_);
  HAWSER_RETURN_ORIGINAL(void, this);
}

void Notification::WaitForNotification() const {
  HAWSER_ACQUIRES(&notified_yet_);
  HAWSER_RETURN_ORIGINAL(void, this);
}

bool Notification::WaitForNotificationWithTimeout(Duration timeout) const {
  HAWSER_ACQUIRES(&notified_yet_);
  HAWSER_RETURN_ORIGINAL(bool, this, timeout);
}

// Copies of a Status share their message, and the last one frees it.
void Status::UnrefNonInlined(uintptr_t rep) { HAWSER_RETURN_ORIGINAL(void, rep); }

}  // namespace absl
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
