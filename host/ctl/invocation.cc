#include "host/ctl/invocation.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include "hawser/base/flags.h"
#include "hawser/base/status.h"
#include "hawser/base/suggest.h"
#include "hawser/base/text.h"
#include "hawser/base/version.h"
#include "host/options/command_line.h"

namespace hawser::host::ctl {
namespace {

constexpr absl::string_view kWhereItRuns = R"(
It also takes every flag of the host (see hawser --help), and runs in one of three ways:
  With --cloud-provider or --plugin   it starts or attaches those plugins itself.
  In the host's container             it uses the running host's flags and plugins.
  With only a kubeconfig              it finds the host's Pod, and asks there with kubectl exec.

plan exits with 0 for no changes, 2 for changes and 1 for an error.

)";

void DefineOwnFlags(FlagSet& flags, Invocation& to) {
  const auto output = [&to](absl::string_view value) {
    to.json = value == "json";
    return to.json || value == "text" ? absl::OkStatus()
                                      : absl::InvalidArgumentError("must be text or json");
  };
  const auto colour = [&to](absl::string_view value) {
    to.colour = value == "always" ? Colour::kAlways : Colour::kNever;
    if (value == "auto") to.colour = Colour::kAuto;
    return to.colour != Colour::kNever || value == "never"
               ? absl::OkStatus()
               : absl::InvalidArgumentError("must be auto, always or never");
  };
  flags.Group("Output");
  flags.AddCustom("output", output, "text or json.").Short('o').Placeholder("FORMAT");
  flags.AddCustom("color", colour, "auto, always or never. auto respects NO_COLOR.")
      .Placeholder("WHEN");

  flags.Group("Commands' own");
  flags
      .AddArray("filename", &to.files,
                "plan: as if the Services in this file were applied. - is standard input. "
                "Repeatable.")
      .Short('f')
      .Placeholder("FILE");
  flags.Add("exit-zero", &to.exit_zero, "plan: exits with 0 for changes too, as a Job needs.");
  flags.Add("watch", &to.watch, "status: keeps it up to date.").Short('w');
  flags.Add("host-user", &to.host_user, "doctor: checks this user's rights as the host's.")
      .Placeholder("USER");

  flags.Group("Finding the host");
  flags.Add("context", &to.context, "The kubeconfig's context to use.").Placeholder("NAME");
  flags.Add("namespace", &to.ns, "The namespace of the host's Pod. Unset, that of the Lease.")
      .Short('n')
      .Placeholder("NAME");
  flags.Add("pod", &to.pod, "The host's Pod. Unset, the leader's.").Placeholder("NAME");
  flags
      .Add("host-pid", &to.host_pid,
           "Uses the flags and plugins of the host with this process id; \"any\" looks for it. "
           "Unset, process 1 if that is a host.")
      .Placeholder("PID");
  flags
      .Add("host-url", &to.host_url,
           "The host's HTTPS endpoint. It is sent the kubeconfig's credentials.")
      .Placeholder("URL");
  flags
      .Add("host-ca-file", &to.host_ca_file,
           "The authority of that endpoint's certificate. On loopback none is needed.")
      .Placeholder("FILE");

  flags.Group("Waiting");
  flags.Add("plugin-wait", &to.plugin_wait, "How long to wait for the plugins to come up.");
  flags.Add("timeout", &to.timeout, "How long a plan, or a command in the host's Pod, may take.");
}

std::string Usage() {
  std::string text = "hawserctl looks at Hawser and its cluster. It changes nothing.\n\nUsage:\n";
  for (const CommandHelp& command : kCommands) {
    absl::StrAppendFormat(&text, "  hawserctl %-25s %s\n",
                          absl::StrCat(command.name, " ", command.arguments), command.summary);
  }
  Invocation defaults;
  FlagSet own;
  DefineOwnFlags(own, defaults);
  return absl::StrCat(text, kWhereItRuns, own.Help());
}

absl::Status CheckCommand(const Invocation& read, const FlagSet& flags) {
  std::vector<std::string> names;
  size_t most_arguments = 1;
  for (const CommandHelp& command : kCommands) {
    names.emplace_back(command.name);
    if (command.name == read.command) most_arguments = command.most_arguments;
  }
  if (!absl::c_linear_search(names, read.command) && read.command != kFetchCommand) {
    return absl::InvalidArgumentError(absl::StrCat("unknown command ", QuotedExcerpt(read.command),
                                                   DidYouMean(read.command, names)));
  }
  if (read.arguments.size() > most_arguments) {
    return absl::InvalidArgumentError(absl::StrCat("unexpected argument ",
                                                   QuotedExcerpt(read.arguments[most_arguments]),
                                                   " for ", read.command));
  }
  constexpr std::pair<absl::string_view, absl::string_view> kOwners[] = {
      {"filename", "plan"}, {"exit-zero", "plan"}, {"watch", "status"}, {"host-user", "doctor"}};
  for (const auto& [flag, command] : kOwners) {
    if (flags.WasSet(flag) && read.command != command) {
      return absl::InvalidArgumentError(absl::StrCat("--", flag, " is only for ", command));
    }
  }
  if (read.timeout <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError("--timeout must be more than 0");
  }
  return absl::OkStatus();
}

// Unlike the host, hawserctl may be given no plugin.
absl::Status CheckHostFlags(CommandLine& line) {
  ProviderOptions& providers = line.options.providers;
  const bool none = providers.cloud_provider.empty() && providers.plugins.empty();
  if (none) providers.cloud_provider = "unknown";
  const absl::Status status = CheckCommandLine(line);
  if (none) providers.cloud_provider.clear();
  return status;
}

}  // namespace

absl::StatusOr<Invocation> ParseInvocation(const std::vector<std::string>& args,
                                           const std::vector<std::string>& host_args) {
  Invocation read;
  CommandLine line;
  FlagSet flags;
  DefineOwnFlags(flags, read);
  DefineFlags(flags, &line);
  HAWSER_RETURN_IF_ERROR(Annotate(flags.Parse(host_args), "the host's flags"));
  line.options.logging = {};  // The host's -v is not a wish to see our logs.
  HAWSER_ASSIGN_OR_RETURN(std::vector<std::string> words, flags.ParseWithArguments(args));
  std::erase(words, "");  // A template that renders nothing leaves an empty argument.

  if (line.version != CommandLine::Version::kNo || (!words.empty() && words[0] == "version")) {
    read.print_and_exit = absl::StrCat("hawserctl v", Version(), "\n");
  } else if (line.help || words.empty() || words[0] == "help") {
    read.print_and_exit = Usage();
  } else {
    read.command = words.front();
    read.arguments.assign(words.begin() + 1, words.end());
    HAWSER_RETURN_IF_ERROR(CheckCommand(read, flags));
    HAWSER_RETURN_IF_ERROR(CheckHostFlags(line));
    read.host = std::move(line.options);
  }
  return read;
}

std::vector<std::string> PortableArguments(const std::vector<std::string>& args) {
  constexpr absl::string_view kLocal[] = {
      "--kubeconfig", "--master",   "--context",      "--namespace", "--pod", "--filename",
      "--output",     "--host-url", "--host-ca-file", "-n",          "-f",    "-o"};
  std::vector<std::string> kept;
  for (size_t i = 0; i < args.size(); ++i) {
    const std::string& arg = args[i];
    const size_t length = absl::StartsWith(arg, "--") ? arg.find('=') : 2;
    const std::string name = absl::StrReplaceAll(arg.substr(0, length), {{"_", "-"}});
    const bool value_follows = name.size() == arg.size() && i + 1 < args.size();
    if (absl::c_linear_search(kLocal, name)) {
      if (value_follows) ++i;
      continue;
    }
    kept.push_back(arg);
    // The one flag whose value looks like a flag.
    if (name == "--plugin-arg" && value_follows) kept.push_back(args[++i]);
  }
  return kept;
}

std::vector<std::string> FlagNames() {
  Invocation own;
  CommandLine line;
  FlagSet flags;
  DefineOwnFlags(flags, own);
  DefineFlags(flags, &line);
  const std::string help = flags.Help();
  std::vector<std::string> names;
  for (absl::string_view usage : absl::StrSplit(help, '\n')) {
    if (!absl::StartsWith(usage, "  -")) continue;
    usage.remove_prefix(usage.find("--"));
    names.emplace_back(usage.substr(0, usage.find_first_of("=[")));
  }
  return names;
}

}  // namespace hawser::host::ctl
