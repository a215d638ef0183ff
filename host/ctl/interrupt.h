#pragma once

#include <string>

namespace hawser::host::ctl {

// From now on, SIGINT, SIGTERM and SIGHUP remove `folder` before they end the process. A signal
// that the process was told to ignore stays ignored. Call it once.
void RemoveIfInterrupted(std::string folder);

}  // namespace hawser::host::ctl
