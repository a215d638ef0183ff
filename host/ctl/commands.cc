#include "host/ctl/commands.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/log_flags.h"
#include "hawser/base/status.h"
#include "host/ctl/completion.h"

namespace hawser::host::ctl {
namespace {

absl::StatusOr<int> RunFetch(Workbench& bench) {
  const std::vector<std::string>& arguments = bench.invocation().arguments;
  if (arguments.empty() || !absl::StartsWith(arguments.front(), "/") || !bench.has_plugins()) {
    return absl::InvalidArgumentError("this needs a path, and runs beside the host");
  }
  HAWSER_ASSIGN_OR_RETURN(const std::string body, bench.AskHost(arguments.front()));
  HAWSER_RETURN_IF_ERROR(bench.console().Print(Pretty({{"body", body}})));
  return 0;
}

absl::StatusOr<int> PrintText(Console& console, const absl::StatusOr<std::string>& text) {
  HAWSER_RETURN_IF_ERROR(text.status());
  HAWSER_RETURN_IF_ERROR(console.Print(*text));
  return 0;
}

absl::StatusOr<int> Dispatch(const std::vector<std::string>& args, const Invocation& invocation,
                             Console& console) {
  if (invocation.print_and_exit.has_value()) return PrintText(console, *invocation.print_and_exit);
  const std::string& command = invocation.command;
  if (command == "completion") {
    return PrintText(console,
                     CompletionScript(invocation.arguments.empty() ? "" : invocation.arguments[0]));
  }
  ApplyLogOptions(invocation.host.logging);
  HAWSER_ASSIGN_OR_RETURN(const auto bench, Workbench::Create(args, invocation, console));
  if (command == "plan") return RunPlan(*bench);
  if (command == "status") return RunStatus(*bench);
  if (command == "doctor") return RunDoctor(*bench);
  if (command == "explain") return RunExplain(*bench);
  if (command == "bundle") return RunBundle(*bench);
  return RunFetch(*bench);
}

}  // namespace

absl::Status Show(Workbench& bench, const Json& document, void (*render)(const Json&, Page&)) {
  if (bench.invocation().json) return bench.console().Print(Pretty(document));
  Page page = bench.console().NewPage();
  render(document, page);
  return bench.console().Print(page.text());
}

int RunCommandLine(const std::vector<std::string>& args) {
  if (!args.empty() && args.front() == kCompleteCommand) {
    Console console(Colour::kNever);
    return console.Print(Complete({args.begin() + 1, args.end()})).ok() ? 0 : 1;
  }
  const absl::StatusOr<Invocation> invocation = ParseInvocation(args);
  Console console(invocation.ok() ? invocation->colour : Colour::kNever);
  const absl::StatusOr<int> code =
      invocation.ok() ? Dispatch(args, *invocation, console) : invocation.status();
  if (!code.ok()) console.Note(absl::StrCat("hawserctl: ", code.status().message()));
  return code.value_or(1);
}

}  // namespace hawser::host::ctl
