#include "host/ctl/host_process.h"

#include <system_error>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/files.h"
#include "hawser/base/text.h"

namespace hawser::host::ctl {
namespace {

namespace fs = std::filesystem;

bool IsPid(absl::string_view text) {
  return !text.empty() && absl::c_all_of(text, absl::ascii_isdigit);
}

// By its program, since an image may start the host through a link of another name.
bool IsHostProcess(const fs::path& process) {
  std::error_code ignored;
  const std::string program = fs::read_symlink(process / "exe", ignored).filename();
  return absl::StripSuffix(program, " (deleted)") == "hawser";
}

std::vector<std::string> ArgumentsOfProcess(const fs::path& process) {
  const std::string text = ReadFile(process / "cmdline").value_or("");
  std::vector<std::string> args = absl::StrSplit(text, absl::ByChar('\0'));
  args.pop_back();  // After the last terminator.
  if (!args.empty()) args.erase(args.begin());
  return args;
}

std::vector<std::string> AllPids(const fs::path& proc) {
  std::vector<std::string> pids;
  std::error_code error;
  for (fs::directory_iterator it(proc, error), end; !error && it != end; it.increment(error)) {
    if (IsPid(it->path().filename().string())) pids.push_back(it->path().filename());
  }
  absl::c_sort(pids);
  return pids;
}

HostProcess ReadHostProcess(const fs::path& proc, const std::string& pid) {
  HostProcess host{.args = ArgumentsOfProcess(proc / pid)};
  const std::string parent_line = absl::StrCat("\nPPid:\t", pid, "\n");
  for (const std::string& other : AllPids(proc)) {
    if (!absl::StrContains(ReadFile(proc / other / "status").value_or(""), parent_line)) continue;
    for (absl::string_view arg : ArgumentsOfProcess(proc / other)) {
      if (absl::ConsumePrefix(&arg, "--socket=")) host.child_socket = std::string(arg);
    }
  }
  return host;
}

}  // namespace

absl::StatusOr<std::optional<HostProcess>> FindHostProcess(const std::string& pid,
                                                           const fs::path& proc) {
  if (pid.empty()) {
    if (!IsHostProcess(proc / "1")) return std::nullopt;
    return ReadHostProcess(proc, "1");
  }
  if (pid != "any") {
    if (IsPid(pid) && IsHostProcess(proc / pid)) return ReadHostProcess(proc, pid);
    return absl::NotFoundError(absl::StrCat("--host-pid: ", QuotedExcerpt(pid),
                                            " is not a hawser process that this user may read"));
  }
  std::vector<std::string> hosts = AllPids(proc);
  std::erase_if(hosts, [&proc](const std::string& each) { return !IsHostProcess(proc / each); });
  if (hosts.size() == 1) return ReadHostProcess(proc, hosts.front());
  if (hosts.empty()) return absl::NotFoundError("no hawser process runs here as this user");
  return absl::FailedPreconditionError(absl::StrCat("several hawser processes run here (",
                                                    absl::StrJoin(hosts, ", "),
                                                    "); choose one with --host-pid"));
}

}  // namespace hawser::host::ctl
