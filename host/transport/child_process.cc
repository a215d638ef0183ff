#include "host/transport/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "absl/strings/str_cat.h"

namespace hawser::host {
namespace {

constexpr size_t kLongestLine = size_t{64} << 10;

// Between fork and exec, only async-signal-safe calls are allowed.
[[noreturn]] void BecomeChild(char* const* argv, int error_pipe, pid_t parent) {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  (void)std::signal(SIGPIPE, SIG_DFL);
  // A group of its own keeps a terminal's Ctrl-C from it: the host decides when it stops.
  if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
      dup2(error_pipe, STDERR_FILENO) >= 0) {
    close_range(STDERR_FILENO + 1, ~0U, 0);  // Libraries open sockets without close-on-exec.
    execv(argv[0], argv);
  }
  constexpr absl::string_view kMessage = "the program cannot be executed\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(127);
}

// Leaves the process a zombie, so that its id is not given to another.
bool HasExited(pid_t pid, int flags, siginfo_t& info) {
  info = {};
  return waitid(P_PID, pid, &info, WEXITED | WNOWAIT | flags) != 0 || info.si_pid != 0;
}

void WatchChild(pid_t pid, int error_pipe, const ChildProcess::Callbacks& callbacks) {
  siginfo_t info{};
  std::string line;
  std::array<char, 4096> buffer{};
  while (true) {
    // A grandchild may hold the pipe open after the child has gone.
    pollfd readable{.fd = error_pipe, .events = POLLIN};
    if (poll(&readable, 1, 1000) <= 0) {
      if (HasExited(pid, WNOHANG, info)) break;
      continue;
    }
    const ssize_t size = read(error_pipe, buffer.data(), buffer.size());
    if (size <= 0) break;
    for (const char c : absl::string_view(buffer.data(), size)) {
      line.push_back(c);
      if (c != '\n' && line.size() >= kLongestLine) line.push_back('\n');
      if (line.back() == '\n') callbacks.error_line(std::exchange(line, {}));
    }
  }
  close(error_pipe);
  if (!line.empty()) callbacks.error_line(line + '\n');
  HasExited(pid, 0, info);
  callbacks.exited({.signalled = info.si_code != CLD_EXITED, .number = info.si_status});
}

}  // namespace

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(std::vector<std::string> argv,
                                                                  Callbacks callbacks) {
  std::vector<char*> pointers;
  pointers.reserve(argv.size() + 1);
  for (std::string& argument : argv) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  const std::string failure = absl::StrCat("cannot start ", argv.front());
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, failure);
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid == 0) BecomeChild(pointers.data(), ends[1], parent);
  const int error = errno;
  close(ends[1]);
  if (pid > 0) return std::make_unique<ChildProcess>(pid, ends[0], std::move(callbacks));
  close(ends[0]);
  return absl::ErrnoToStatus(error, failure);
}

ChildProcess::ChildProcess(pid_t pid, int error_pipe, Callbacks callbacks)
    : pid_(pid), watcher_(WatchChild, pid, error_pipe, std::move(callbacks)) {}

ChildProcess::~ChildProcess() {
  Send(SIGKILL);
  watcher_.join();
  waitpid(pid_, nullptr, 0);
}

void ChildProcess::Send(int signal) const { kill(pid_, signal); }

}  // namespace hawser::host
