#include "host/transport/supervisor.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#include "hawser/base/backoff.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/base/variable.h"

namespace hawser::host {
namespace {

namespace fs = std::filesystem;

constexpr Backoff kRestart{absl::Milliseconds(50), absl::Seconds(10)};
constexpr absl::Duration kHealthyLife = absl::Seconds(10);
constexpr absl::Duration kLongestDown = absl::Minutes(1);
constexpr absl::Duration kExitGrace = absl::Seconds(5);
constexpr size_t kMostHeldLines = 100;
constexpr size_t kLongestFolder = 70;  // The socket's path must fit in 107 bytes.

absl::StatusOr<std::string> FindProgram(const std::string& name) {
  const std::string file = absl::StrCat("hawser-", name);
  std::error_code error;
  const fs::path beside = fs::read_symlink("/proc/self/exe", error).parent_path();
  std::vector<std::string> folders =
      absl::StrSplit(EnvironmentVariable("PATH"), ':', absl::SkipEmpty());
  if (!error) folders.insert(folders.begin(), beside);
  for (const std::string& folder : folders) {
    const fs::path path = fs::path(folder) / file;
    if (fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0) return path.string();
  }
  return absl::NotFoundError(absl::StrCat("--cloud-provider=", name, ": there is no program ", file,
                                          " beside this one or on PATH, and no --plugin=", name,
                                          "=SOCKET"));
}

// /dev/shm is writable even in a container whose root is not.
absl::StatusOr<std::string> MakeSocketFolder() {
  for (const std::string& parent :
       {EnvironmentVariable("TMPDIR"), std::string("/tmp"), std::string("/dev/shm")}) {
    std::string folder = absl::StrCat(parent, "/hawser-XXXXXX");
    if (!parent.empty() && parent.size() <= kLongestFolder && mkdtemp(folder.data()) != nullptr) {
      return folder;
    }
  }
  return absl::FailedPreconditionError(
      "cannot make a folder for the plugin's socket in $TMPDIR, /tmp or /dev/shm");
}

std::string HowItEnded(const ChildProcess::Exit& exit) {
  return absl::StrCat(exit.signalled ? "was killed by signal " : "exited with code ", exit.number);
}

void WriteToStderr(const std::string& line) {
  (void)std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Supervisor>> Supervisor::Create(
    Executor& executor, const std::string& name, const std::vector<std::string>& arguments) {
  HAWSER_ASSIGN_OR_RETURN(std::string program, FindProgram(name));
  HAWSER_ASSIGN_OR_RETURN(std::string folder, MakeSocketFolder());
  std::vector<std::string> argv = {std::move(program)};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return std::make_unique<Supervisor>(executor, std::move(folder), std::move(argv));
}

Supervisor::Supervisor(Executor& executor, std::string folder, std::vector<std::string> argv)
    : executor_(executor), folder_(std::move(folder)), argv_(std::move(argv)) {}

Supervisor::~Supervisor() {
  child_.reset();
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Supervisor::socket() const { return absl::StrCat(folder_, "/plugin.sock"); }

absl::Status Supervisor::Spawn() {
  child_.reset();
  life_ = std::make_shared<Life>();
  std::vector<std::string> argv = argv_;
  argv.insert(argv.begin() + 1, absl::StrCat("--socket=", socket()));
  const auto exited = [&executor = executor_, life = life_](ChildProcess::Exit exit) {
    executor.Post([life, exit] {
      life->exit = exit;
      life->changed.Notify();
    });
  };
  const auto relay = [this](const std::string& line) { Relay(line); };
  HAWSER_ASSIGN_OR_RETURN(child_, ChildProcess::Start(std::move(argv), {relay, exited}));
  return absl::OkStatus();
}

void Supervisor::Relay(const std::string& line) {
  const absl::MutexLock lock(&mutex_);
  if (!holding_) return WriteToStderr(line);
  held_.push_back(line);
  if (held_.size() <= kMostHeldLines) return;
  WriteToStderr(held_.front());
  held_.erase(held_.begin());
}

std::vector<std::string> Supervisor::StopHolding() {
  const absl::MutexLock lock(&mutex_);
  holding_ = false;
  return std::exchange(held_, {});
}

Task<absl::Status> Supervisor::Start(SocketPlugin& plugin) {
  HAWSER_CO_RETURN_IF_ERROR(Spawn());
  const Subscription subscription = plugin.OnChange([life = life_] { life->changed.Notify(); });
  co_await life_->changed.WaitFor(executor_, kLongestDown);

  std::vector<std::string> lines = StopHolding();
  const std::optional<ChildProcess::Exit> exit = life_->exit;
  absl::Status status;
  if (exit.has_value() && !exit->signalled && !stopping_) {
    std::string message =
        absl::StrCat("plugin ", plugin.name(), " ", HowItEnded(*exit), " at start");
    if (!lines.empty()) {
      absl::StrAppend(&message, ": ", absl::StripAsciiWhitespace(lines.back()));
      lines.pop_back();
    }
    status = absl::FailedPreconditionError(message);
  }
  for (const std::string& line : lines) WriteToStderr(line);
  if (status.ok()) tasks_.Spawn(Supervise(plugin));
  co_return status;
}

Task<> Supervisor::Supervise(SocketPlugin& plugin) {
  for (int failures = 1; !stopping_; ++failures) {
    const absl::Time started = executor_.Now();
    const std::shared_ptr<Life> life = life_;
    if (child_ != nullptr) {
      LogInfo("Started plugin", {{"plugin", plugin.name()}, {"pid", child_->pid()}});
    }
    while (child_ != nullptr && !life->exit.has_value()) {
      // No probe watches a child as one would a sidecar. One that only waits for its predecessor's
      // Lease is sound, so this goes by the link.
      if (!plugin.link().ok() &&
          executor_.Now() - std::max(started, plugin.link_since()) > kLongestDown) {
        LogError("Killing the plugin, which has been down for a minute",
                 {{"plugin", plugin.name()}});
        child_->Send(SIGKILL);
      }
      co_await life->changed.WaitFor(executor_, kHealthyLife);
    }
    if (stopping_) co_return;
    if (life->exit.has_value()) {
      LogError(absl::StrCat("Plugin ", HowItEnded(*life->exit), "; starting it again"),
               {{"plugin", plugin.name()}});
    }
    if (executor_.Now() - started > kHealthyLife) failures = 1;
    co_await Sleep(executor_, kRestart.After(failures));
    if (stopping_) co_return;
    if (const absl::Status status = Spawn(); !status.ok()) LogError(status.message());
  }
}

Task<> Supervisor::Stop() {
  stopping_ = true;
  if (child_ == nullptr || life_->exit.has_value()) co_return;
  child_->Send(SIGTERM);
  co_await life_->changed.WaitFor(executor_, kExitGrace);
}

}  // namespace hawser::host
