// hawserctl: the operator's tool.
#include <csignal>
#include <string>
#include <vector>

#include "host/ctl/commands.h"
#include "host/ctl/completion.h"

int main(int argc, char** argv) {
  (void)std::signal(SIGPIPE, SIG_IGN);
  std::vector<std::string> args(argv + 1, argv + argc);
  // kubectl completes a plugin's arguments by running a program of this name.
  if (std::string(argv[0]).ends_with("kubectl_complete-hawser")) {
    args.emplace(args.begin(), hawser::host::ctl::kCompleteCommand);
  }
  return hawser::host::ctl::RunCommandLine(args);
}
