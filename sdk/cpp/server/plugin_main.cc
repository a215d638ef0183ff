#include "hawser/server/plugin_main.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/flags.h"
#include "hawser/base/log.h"
#include "hawser/base/log_flags.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/base/tuning.h"
#include "hawser/base/version.h"
#include "hawser/server/internal/guard.h"
#include "hawser/server/server.h"
#include "hawser/tracing/tracing.h"

namespace hawser::sdk {
namespace {

struct CommandLine {
  std::string socket;
  PluginOptions plugin;
  // Within a Pod's default grace period of 30 s, winding down included.
  absl::Duration drain_timeout = absl::Seconds(20);
  LogOptions log;
  bool check_config = false;
  bool version = false;
  bool help = false;
};

void AddCommonFlags(FlagSet& flags, CommandLine& line) {
  flags.Group("Serving");
  flags.Add("socket", &line.socket, "The Unix socket to serve on.").Placeholder("PATH");
  flags
      .Add("cloud-config", &line.plugin.cloud_config,
           "The config file, or a directory that holds only it.")
      .Placeholder("FILE");
  flags.Add("check-config", &line.check_config,
            "Print the effective settings, with secrets masked, and exit. Uses no network.");
  flags.Add("drain-timeout", &line.drain_timeout,
            "How long calls in flight may go on after SIGTERM.");
  flags.Add("version", &line.version, "Print the version and exit.");
  flags.Add("help", &line.help, "Print this help and exit.").Short('h');
  flags.Group("Logging");
  AddLogFlags(flags, &line.log);
}

absl::StatusOr<std::unique_ptr<Plugin>> CreatePlugin(const PluginProgram& program,
                                                     const PluginOptions& options) {
  std::unique_ptr<Plugin> plugin;
  HAWSER_RETURN_IF_ERROR(internal::Guarded([&]() -> absl::Status {
    HAWSER_ASSIGN_OR_RETURN(plugin, program.create(options));
    return absl::OkStatus();
  }));
  return plugin;
}

absl::Status PrintSettings(const PluginProgram& program, const CommandLine& line) {
  HAWSER_ASSIGN_OR_RETURN(const auto plugin, CreatePlugin(program, line.plugin));
  const std::string settings = Redact(plugin->EffectiveSettings());
  std::cout << settings << (settings.empty() || absl::EndsWith(settings, "\n") ? "" : "\n");
  return absl::OkStatus();
}

// Every later thread inherits the mask, so the signals reach only sigtimedwait().
sigset_t BlockExitSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return signals;
}

absl::Status ServeUntilSignal(const PluginProgram& program, const CommandLine& line) {
  if (line.socket.empty()) return absl::InvalidArgumentError("--socket is required");
  if (line.drain_timeout < absl::ZeroDuration()) {
    return absl::InvalidArgumentError("--drain-timeout must not be negative");
  }
  TuneProcess();
  const sigset_t signals = BlockExitSignals();
  const auto exporter = tracing::Start(absl::StrCat("hawser-", program.name));
  HAWSER_ASSIGN_OR_RETURN(const auto plugin, CreatePlugin(program, line.plugin));
  HAWSER_ASSIGN_OR_RETURN(const auto server, Server::Start(line.socket, *plugin));
  ReturnFreeMemory();
  LogInfo("Serving", {{"plugin", program.name}, {"version", Version()}, {"socket", line.socket}});
  const timespec period = {.tv_sec = 2};
  while (sigtimedwait(&signals, nullptr, &period) < 0) ReturnFreeMemory();
  LogInfo("Draining", {{"plugin", program.name}});
  if (!server->Drain(line.drain_timeout)) {
    LogWarning("Exiting with a call that ignores its cancellation");
    std::_Exit(EXIT_SUCCESS);
  }
  return absl::OkStatus();
}

absl::Status RunProgram(const std::vector<std::string>& args, const PluginProgram& program) {
  CommandLine line;
  FlagSet flags;
  AddCommonFlags(flags, line);
  flags.Group("Provider");
  if (program.add_flags) program.add_flags(flags);
  HAWSER_RETURN_IF_ERROR(flags.Parse(args));
  if (line.help) {
    std::cout << program.summary << "\n\nUsage: hawser-" << program.name
              << " --socket=PATH --cloud-config=FILE [flags]\n\n"
              << flags.Help();
    return absl::OkStatus();
  }
  if (line.version) {
    std::cout << "hawser-" << program.name << " " << Version() << "\n";
    return absl::OkStatus();
  }
  ApplyLogOptions(line.log);
  for (const std::string& warning : flags.Warnings()) LogWarning(warning);
  return line.check_config ? PrintSettings(program, line) : ServeUntilSignal(program, line);
}

}  // namespace

int PluginMain(int argc, const char* const* argv, const PluginProgram& program) {
  const absl::Status status = RunProgram({argv + std::min(argc, 1), argv + argc}, program);
  if (status.ok()) return EXIT_SUCCESS;
  std::cerr << absl::StrCat("hawser-", program.name, ": ", EscapeControls(Redact(status.message())),
                            "\n");
  return EXIT_FAILURE;
}

}  // namespace hawser::sdk
