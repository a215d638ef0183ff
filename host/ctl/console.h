#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "host/ctl/page.h"

namespace hawser::host::ctl {

enum class Colour : uint8_t { kAuto, kAlways, kNever };

absl::Status WriteAll(int fd, absl::string_view bytes);

// Results go to standard output; notes and progress go to standard error. For the main thread.
class Console {
 public:
  explicit Console(Colour colour);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  // Whether standard output is a terminal that can be redrawn.
  [[nodiscard]] bool interactive() const { return interactive_; }
  [[nodiscard]] Page NewPage() const;

  // These two end the progress that is showing.
  absl::Status Print(absl::string_view bytes);
  void Note(absl::string_view line);
  // Replaces the screen with as much of `page` as fits.
  absl::Status Redraw(const Page& page);

  // Says what is under way, once it has lasted a moment: as a line that is redrawn on a terminal,
  // and elsewhere as a line every few seconds.
  void Progress(std::string activity);

  // From now on, the logs of the host's libraries and of child processes are dropped.
  void MuteLogs() const;

 private:
  void ShowProgress();
  void EndProgress();

  const int error_fd_;  // Standard error as it was at the start.
  const bool interactive_;
  const bool animated_;
  const bool colour_;

  std::mutex mutex_;  // Guards the next five.
  std::string activity_;
  absl::Time began_;
  absl::Time next_shown_;
  bool drawn_ = false;
  bool closing_ = false;
  std::condition_variable closed_;
  std::thread thread_;
};

}  // namespace hawser::host::ctl
