#include "sdk/conformance/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

// Between fork and exec nothing may allocate or take a lock.
[[noreturn]] void Execute(char* const* argv, int output, int errors) {
  static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
  const int input = open("/dev/null", O_RDONLY);
  if (input >= 0 && setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
      dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
      dup2(errors, STDERR_FILENO) >= 0) {
    close_range(STDERR_FILENO + 1, ~0U, 0);
    execvp(argv[0], argv);
  }
  constexpr absl::string_view kMessage = "the program does not exist or cannot be executed\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(127);
}

std::string ReadEnd(int fd, off_t most) {
  struct stat info = {};
  if (fstat(fd, &info) != 0) return "";
  const off_t size = std::min(info.st_size, most);
  std::string text(size, '\0');
  text.resize(std::max<ssize_t>(pread(fd, text.data(), text.size(), info.st_size - size), 0));
  return text;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Process>> Process::Start(std::vector<std::string> argv) {
  std::vector<char*> pointers;
  for (std::string& word : argv) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  std::unique_ptr<Process> process(new Process);
  process->output_ = memfd_create("output", MFD_CLOEXEC);
  process->errors_ = memfd_create("errors", MFD_CLOEXEC);
  if (process->output_ >= 0 && process->errors_ >= 0) process->pid_ = fork();
  if (process->pid_ == 0) Execute(pointers.data(), process->output_, process->errors_);
  if (process->pid_ < 0) return absl::ErrnoToStatus(errno, absl::StrCat("cannot start ", argv[0]));
  setpgid(process->pid_, process->pid_);  // The child may not have got that far.
  return process;
}

Process::~Process() {
  if (pid_ > 0) {
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  for (const int fd : {output_, errors_}) {
    if (fd >= 0) close(fd);
  }
}

void Process::Signal(int signal) const { kill(pid_, signal); }

std::optional<int> Process::Wait(absl::Duration limit) const {
  const absl::Time end = absl::Now() + limit;
  while (true) {
    // It stays a zombie, so that its id cannot pass to a stranger before the group is killed.
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0) {
      return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
    }
    if (absl::Now() >= end) return std::nullopt;
    absl::SleepFor(absl::Milliseconds(2));
  }
}

std::string Process::Output() const { return ReadEnd(output_, off_t{256} << 20); }

std::string Process::LastWords() const {
  constexpr size_t kLines = 8;
  std::string text = ReadEnd(errors_, 2048);
  if (text.empty()) text = ReadEnd(output_, 2048);
  const std::vector<std::string> lines = absl::StrSplit(text, '\n', absl::SkipWhitespace());
  std::string words = lines.empty() ? "" : "; it printed:";
  for (size_t i = lines.size() - std::min(lines.size(), kLines); i < lines.size(); ++i) {
    absl::StrAppend(&words, "\n", EscapeControls(lines[i]));
  }
  return words;
}

absl::StatusOr<std::string> RunShell(const std::string& command, absl::Duration limit) {
  HAWSER_ASSIGN_OR_RETURN(const auto shell, Process::Start({"/bin/sh", "-c", command}));
  const std::optional<int> code = shell->Wait(limit);
  if (code == 0) return shell->Output();
  const std::string how = code.has_value()
                              ? absl::StrCat("exited with ", *code)
                              : absl::StrCat("did not end within ", absl::FormatDuration(limit));
  return absl::UnknownError(absl::StrCat("it ", how, shell->LastWords()));
}

}  // namespace hawser::conformance
