#include "host/ctl/subprocess.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/status.h"
#include "host/ctl/console.h"

namespace hawser::host::ctl {
namespace {

constexpr size_t kLargestOutput = size_t{1} << 30;

absl::Status AwaitExit(pid_t pid, absl::Duration timeout) {
  const absl::Time deadline = MonotonicNow() + timeout;
  while (waitpid(pid, nullptr, WNOHANG) == 0) {
    if (MonotonicNow() >= deadline) {
      kill(pid, SIGKILL);
      waitpid(pid, nullptr, 0);
      return absl::DeadlineExceededError(
          absl::StrCat("it did not finish within --timeout, ", absl::FormatDuration(timeout)));
    }
    absl::SleepFor(absl::Milliseconds(10));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ReadAll(int fd, size_t limit) {
  std::string text;
  std::array<char, 16384> buffer{};
  while (text.size() <= limit) {
    const ssize_t count = read(fd, buffer.data(), buffer.size());
    if (count == 0) return text;
    if (count < 0 && errno != EINTR) return absl::ErrnoToStatus(errno, "cannot read");
    if (count > 0) text.append(buffer.data(), static_cast<size_t>(count));
  }
  return absl::OutOfRangeError(absl::StrCat("more than ", limit, " bytes"));
}

absl::StatusOr<ProgramOutput> RunProgram(std::vector<std::string> argv, const std::string& input,
                                         absl::Duration timeout) {
  // Files in memory: unlike pipes they never fill, so nothing has to be pumped.
  std::vector<int> streams;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const absl::Cleanup release = [&] {
    posix_spawn_file_actions_destroy(&actions);
    for (const int fd : streams) close(fd);
  };
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const int fd = memfd_create("hawserctl", MFD_CLOEXEC);
    if (fd < 0) return absl::ErrnoToStatus(errno, "memfd_create");
    streams.push_back(fd);
    posix_spawn_file_actions_adddup2(&actions, fd, standard);
  }
  HAWSER_RETURN_IF_ERROR(WriteAll(streams[STDIN_FILENO], input));
  lseek(streams[STDIN_FILENO], 0, SEEK_SET);

  std::vector<char*> words;
  for (std::string& word : argv) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, words[0], &actions, nullptr, words.data(), environ);
  if (error == ENOENT) return absl::NotFoundError(absl::StrCat(argv[0], " is not on PATH"));
  if (error != 0) return absl::ErrnoToStatus(error, argv[0]);
  HAWSER_RETURN_IF_ERROR(AwaitExit(pid, timeout));

  for (const int fd : streams) lseek(fd, 0, SEEK_SET);
  ProgramOutput output;
  HAWSER_ASSIGN_OR_RETURN(output.out, ReadAll(streams[STDOUT_FILENO], kLargestOutput));
  HAWSER_ASSIGN_OR_RETURN(output.err, ReadAll(streams[STDERR_FILENO], kLargestOutput));
  return output;
}

}  // namespace hawser::host::ctl
