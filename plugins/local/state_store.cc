#include "plugins/local/state_store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/files.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "plugins/local/fd.h"

namespace hawser::local {
namespace {

constexpr size_t kMaxStateBytes = size_t{1} << 30;
constexpr absl::Duration kStateLockLimit = absl::Seconds(10);

// The lock is a file of its own, since the state file is replaced at each write. It is hidden, so
// that a config directory still has one visible file.
absl::StatusOr<Fd> LockStateFile(const std::filesystem::path& state) {
  const std::string path = state.parent_path() / ("." + state.filename().string() + ".lock");
  std::error_code ignored;  // open() reports it.
  std::filesystem::create_directories(state.parent_path(), ignored);
  Fd lock(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0660));
  // A replica that was frozen while it held the lock must not hang this one for ever.
  const absl::Time limit = MonotonicNow() + kStateLockLimit;
  while (!lock.valid() || flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (const int error = errno; error != EWOULDBLOCK) {
      return absl::ErrnoToStatus(
          error, absl::StrCat("stateFile needs a writable folder: cannot lock ", path));
    }
    if (MonotonicNow() > limit) {
      return absl::UnavailableError(absl::StrCat("another process holds ", path));
    }
    absl::SleepFor(absl::Milliseconds(2));
  }
  return lock;
}

absl::StatusOr<State> DecodeSavedState(absl::string_view bytes) {
  HAWSER_ASSIGN_OR_RETURN(const std::string text, NormalizeText(bytes));
  return DecodeState(text);
}

}  // namespace

StateStore::StateStore(std::string path, std::function<void(const State&)> on_change)
    : path_(std::move(path)), on_change_(std::move(on_change)) {}

absl::StatusOr<std::shared_ptr<const State>> StateStore::Read() {
  const absl::MutexLock lock(&mutex_);
  HAWSER_RETURN_IF_ERROR(Refresh());
  return state_;
}

absl::Status StateStore::Update(absl::FunctionRef<void(State&)> edit) {
  Edit mine{.run = edit};
  std::unique_lock queue_lock(queue_mutex_);
  queue_.push_back(&mine);
  mine.wake.wait(queue_lock, [&] { return mine.outcome.has_value() || !committing_; });
  if (mine.outcome.has_value()) return *mine.outcome;

  committing_ = true;
  const std::vector<Edit*> edits = std::exchange(queue_, {});
  queue_lock.unlock();
  absl::Status status = absl::InternalError("the state was not saved");
  // Also if Commit() throws.
  const absl::Cleanup tell_the_others = [&] {
    queue_lock.lock();
    for (Edit* each : edits) {
      each->outcome = status;
      each->wake.notify_one();
    }
    committing_ = false;
    if (!queue_.empty()) queue_.front()->wake.notify_one();
  };
  const absl::MutexLock lock(&mutex_);
  status = Commit(edits);
  return {status};  // A copy: the cleanup still needs it.
}

void StateStore::Poll() {
  const absl::MutexLock lock(&mutex_);
  if (!stamp_.MayHaveChanged(path_)) return;
  const absl::Status status = Refresh();
  if (std::exchange(logged_, status) != status && !status.ok()) {
    LogError("Keeping the last good state", {{"err", status.message()}});
  }
}

absl::Status StateStore::Refresh() {
  const absl::StatusOr<std::string> bytes = ReadFile(path_, kMaxStateBytes);
  if (absl::IsNotFound(bytes.status())) {
    if (text_hash_.has_value()) Adopt({}, std::nullopt);
    return absl::OkStatus();
  }
  HAWSER_RETURN_IF_ERROR(bytes.status());
  const size_t hash = std::hash<std::string>()(*bytes);
  if (text_hash_ == hash) return absl::OkStatus();
  absl::StatusOr<State> state = DecodeSavedState(*bytes);
  if (!state.ok()) {
    return absl::DataLossError(absl::StrCat("the state file ", path_, " is corrupt (",
                                            state.status().message(), "); repair or remove it"));
  }
  for (auto& [uid, balancer] : state->load_balancers) {
    const auto old = state_->load_balancers.find(uid);
    if (old != state_->load_balancers.end() && *old->second == *balancer) balancer = old->second;
  }
  Adopt(*std::move(state), hash);
  return absl::OkStatus();
}

absl::Status StateStore::Commit(const std::vector<Edit*>& edits) {
  HAWSER_ASSIGN_OR_RETURN(const Fd lock, LockStateFile(path_));
  HAWSER_RETURN_IF_ERROR(Refresh());
  State state = *state_;
  for (const Edit* edit : edits) edit->run(state);
  if (state == *state_) return absl::OkStatus();
  const std::string text = EncodeState(state);
  HAWSER_RETURN_IF_ERROR(WriteFileAtomically(path_, text));
  Adopt(std::move(state), std::hash<std::string>()(text));
  return absl::OkStatus();
}

void StateStore::Adopt(State state, std::optional<size_t> text_hash) {
  state_ = std::make_shared<const State>(std::move(state));
  text_hash_ = text_hash;
  on_change_(*state_);
}

}  // namespace hawser::local
