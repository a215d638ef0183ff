#include <sys/resource.h>

#include "hawser/server/plugin_main.h"
#include "plugins/local/local_plugin.h"

int main(int argc, char** argv) {
  // Each port takes a descriptor, and each connection two.
  if (rlimit files = {}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  return hawser::sdk::PluginMain(argc, argv,
                                 {.name = "local",
                                  .summary = "The Hawser provider for machines that have no cloud.",
                                  .create = &hawser::local::CreateLocalPlugin});
}
