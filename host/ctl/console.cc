#include "host/ctl/console.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/secrets.h"
#include "hawser/base/text.h"
#include "hawser/base/variable.h"

namespace hawser::host::ctl {
namespace {

constexpr absl::string_view kEraseLine = "\r\x1b[K";

bool IsCapableTerminal(int fd) { return isatty(fd) == 1 && EnvironmentVariable("TERM") != "dumb"; }

// Zero for what is no terminal.
winsize TerminalSize(int fd) {
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size : winsize{};
}

}  // namespace

absl::Status WriteAll(int fd, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return absl::ErrnoToStatus(errno, "cannot write");
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
  return absl::OkStatus();
}

Console::Console(Colour colour)
    : error_fd_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)),
      interactive_(IsCapableTerminal(STDOUT_FILENO)),
      animated_(IsCapableTerminal(STDERR_FILENO)),
      colour_(colour == Colour::kAuto ? interactive_ && EnvironmentVariable("NO_COLOR").empty()
                                      : colour == Colour::kAlways),
      thread_([this] { ShowProgress(); }) {}

Console::~Console() {
  EndProgress();
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  closed_.notify_all();
  thread_.join();
  close(error_fd_);
}

Page Console::NewPage() const { return Page(colour_, TerminalSize(STDOUT_FILENO).ws_col); }

absl::Status Console::Print(absl::string_view bytes) {
  EndProgress();
  return WriteAll(STDOUT_FILENO, bytes);
}

void Console::Note(absl::string_view line) {
  EndProgress();
  WriteAll(error_fd_, absl::StrCat(EscapeControls(Redact(line)), "\n")).IgnoreError();
}

absl::Status Console::Redraw(const Page& page) {
  std::vector<std::string> lines = absl::StrSplit(page.text(), '\n');
  lines.pop_back();
  if (const size_t rows = TerminalSize(STDOUT_FILENO).ws_row; rows > 2 && lines.size() >= rows) {
    const size_t hidden = lines.size() - (rows - 2);
    lines.resize(rows - 2);
    lines.push_back(absl::StrCat("... and ", Count(static_cast<int64_t>(hidden), "more line")));
  }
  // Each line is overwritten where it stands, since clearing the screen first would flicker.
  return Print(absl::StrCat("\x1b[H", absl::StrJoin(lines, "\x1b[K\n"), "\x1b[K\n\x1b[J"));
}

void Console::Progress(std::string activity) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(activity_, std::move(activity)).empty()) {
    began_ = MonotonicNow();
    next_shown_ = began_ + (animated_ ? absl::Milliseconds(300) : absl::Seconds(3));
  }
}

void Console::EndProgress() {
  const std::lock_guard lock(mutex_);
  activity_.clear();
  if (std::exchange(drawn_, false)) WriteAll(error_fd_, kEraseLine).IgnoreError();
}

void Console::ShowProgress() {
  constexpr absl::string_view kSpinner = "|/-\\";
  std::unique_lock lock(mutex_);
  for (size_t turn = 0; !closing_; ++turn) {
    closed_.wait_for(lock, std::chrono::milliseconds(100));
    const absl::Time now = MonotonicNow();
    if (activity_.empty() || now < next_shown_) continue;
    std::string line =
        absl::StrCat(EscapeControls(activity_), " (", absl::ToInt64Seconds(now - began_), "s)");
    if (animated_) {
      // A line that wraps could not be erased.
      const size_t columns = TerminalSize(error_fd_).ws_col;
      line = absl::StrCat(kEraseLine, kSpinner.substr(turn % kSpinner.size(), 1), " ",
                          line.substr(0, columns > 3 ? columns - 3 : line.size()));
      drawn_ = true;
    } else {
      line += '\n';
      next_shown_ = now + absl::Seconds(10);
    }
    WriteAll(error_fd_, line).IgnoreError();
  }
}

void Console::MuteLogs() const {
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (nowhere < 0) return;
  dup2(nowhere, STDERR_FILENO);
  close(nowhere);
}

}  // namespace hawser::host::ctl
