#include "host/serving/process_metrics.h"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"

#include "hawser/base/files.h"
#include "hawser/base/metrics.h"
#include "hawser/base/version.h"

namespace hawser::serving {
namespace {

// Taken while the program is loaded.
const absl::Time kProcessStart = absl::Now();

void SetConstantMetrics() {
  static const Gauge start("process_start_time_seconds", "When the process started, in Unix time.");
  static const Gauge build("kubernetes_build_info", "Always 1. The labels describe this build.",
                           {"major", "minor", "git_version", "git_commit", "git_tree_state",
                            "build_date", "go_version", "compiler", "platform"});
  start.Set({}, absl::ToDoubleSeconds(kProcessStart - absl::UnixEpoch()));
  const std::vector<absl::string_view> version = absl::StrSplit(Version(), '.');
  utsname system{};
  uname(&system);
  const std::string machine =
      absl::StrReplaceAll(system.machine, {{"x86_64", "amd64"}, {"aarch64", "arm64"}});
  build.Set({version[0], version[1], absl::StrCat("v", Version()), "", "", "", "", __VERSION__,
             "linux/" + machine},
            1);
}

void UpdateCpuMetric() {
  static const Counter cpu("process_cpu_seconds_total", "User and system CPU time.");
  static double counted = 0;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double total = absl::ToDoubleSeconds(absl::DurationFromTimeval(usage.ru_utime) +
                                             absl::DurationFromTimeval(usage.ru_stime));
  cpu.Add({}, total - std::exchange(counted, total));
}

void UpdateLimitMetrics() {
  static const Gauge files("process_max_fds", "The limit on open file descriptors.");
  static const Gauge memory("process_virtual_memory_max_bytes", "The limit on virtual memory.");
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0) files.Set({}, static_cast<double>(limit.rlim_cur));
  if (getrlimit(RLIMIT_AS, &limit) == 0) memory.Set({}, static_cast<double>(limit.rlim_cur));
}

// Without /proc these series are absent, not zero.
void UpdateProcMetrics() {
  const std::vector<std::string> pages =
      absl::StrSplit(ReadFile("/proc/self/statm").value_or(""), ' ');
  double mapped = 0;
  double resident = 0;
  if (pages.size() < 2 || !absl::SimpleAtod(pages[0], &mapped) ||
      !absl::SimpleAtod(pages[1], &resident)) {
    return;
  }
  static const Gauge virtual_bytes("process_virtual_memory_bytes", "Virtual memory.");
  static const Gauge resident_bytes("process_resident_memory_bytes", "Resident memory.");
  static const Gauge open_files("process_open_fds", "Open file descriptors.");
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  virtual_bytes.Set({}, mapped * page);
  resident_bytes.Set({}, resident * page);

  int count = -1;  // The listing holds one itself.
  std::error_code error;
  for (std::filesystem::directory_iterator it("/proc/self/fd", error), end; !error && it != end;
       it.increment(error)) {
    ++count;
  }
  if (!error) open_files.Set({}, count);
}

}  // namespace

void UpdateProcessMetrics() {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  SetConstantMetrics();
  UpdateCpuMetric();
  UpdateLimitMetrics();
  UpdateProcMetrics();
}

}  // namespace hawser::serving
