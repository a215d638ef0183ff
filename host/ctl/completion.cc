#include "host/ctl/completion.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "host/ctl/invocation.h"

namespace hawser::host::ctl {
namespace {

// Bash makes a word of "=", which Complete() steps over.
constexpr absl::string_view kBashScript = R"sh(_hawserctl() {
  local line words=("${COMP_WORDS[@]:1:COMP_CWORD}")
  [[ ${words[-1]} == = ]] && words+=("")
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      :0) compopt -o default 2>/dev/null || true ;;
      :*) ;;
      *) COMPREPLY+=("$line") ;;
    esac
  done < <(hawserctl __complete "${words[@]}")
}
complete -F _hawserctl hawserctl
)sh";

constexpr absl::string_view kZshScript = R"sh(#compdef hawserctl
_hawserctl() {
  local -a lines
  lines=("${(@f)$(hawserctl __complete "${(@)words[2,CURRENT]}")}")
  if [[ ${lines[-1]} == :0 ]]; then
    compset -P '-*='
    _files
  else
    compadd -- "${(@)lines[1,-2]}"
  fi
}
compdef _hawserctl hawserctl
)sh";

constexpr absl::string_view kFishScript = R"sh(function __hawserctl_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l word (commandline -ct)
    set -l lines (hawserctl __complete $words "$word")
    if test "$lines[-1]" = :0
        __fish_complete_path "$word"
    else
        string match -v ':*' -- $lines
    end
end
complete -c hawserctl -f -a '(__hawserctl_complete)'
)sh";

bool TakesFile(absl::string_view flag) {
  return flag == "-f" ||
         (absl::StartsWith(flag, "--") && (absl::EndsWith(flag, "config") ||
                                           absl::EndsWith(flag, "-file") || flag == "--filename"));
}

std::vector<std::string> ValuesOfFlag(absl::string_view flag) {
  if (flag == "-o" || flag == "--output") return {"json", "text"};
  if (flag == "--color") return {"always", "auto", "never"};
  return {};
}

}  // namespace

absl::StatusOr<std::string> CompletionScript(absl::string_view shell) {
  if (shell == "bash") return std::string(kBashScript);
  if (shell == "zsh") return std::string(kZshScript);
  if (shell == "fish") return std::string(kFishScript);
  return absl::InvalidArgumentError("completion needs the name of a shell: bash, zsh or fish");
}

std::string Complete(const std::vector<std::string>& words) {
  std::vector<std::string> before = words;
  std::erase(before, "=");
  std::string word = before.empty() ? "" : before.back();
  if (!before.empty()) before.pop_back();
  std::string flag = before.empty() ? "" : before.back();
  std::string prefix;
  if (const size_t equals = word.find('=');
      absl::StartsWith(word, "-") && equals != std::string::npos) {
    flag = word.substr(0, equals);
    prefix = word.substr(0, equals + 1);
  }
  std::string command;
  for (const CommandHelp& each : kCommands) {
    if (absl::c_linear_search(before, each.name)) command = std::string(each.name);
  }

  if (TakesFile(flag)) return ":0\n";
  std::vector<std::string> candidates = ValuesOfFlag(flag);
  if (!candidates.empty() || !prefix.empty()) {
    for (std::string& candidate : candidates) candidate.insert(0, prefix);
  } else if (absl::StartsWith(word, "-")) {
    candidates = FlagNames();
  } else if (command.empty()) {
    for (const CommandHelp& each : kCommands) candidates.emplace_back(each.name);
  } else if (command == "completion") {
    candidates = {"bash", "fish", "zsh"};
  } else if (command == "bundle") {
    return ":0\n";
  }
  std::string answer;
  for (const std::string& candidate : candidates) {
    if (absl::StartsWith(candidate, word)) absl::StrAppend(&answer, candidate, "\n");
  }
  return answer + ":4\n";
}

}  // namespace hawser::host::ctl
