// Ctrl-C, as a flag that every wait looks at.
#pragma once

namespace hawser::conformance {

inline constexpr int kExitInterrupted = 130;

// From now on SIGINT, SIGTERM and SIGHUP only set the flag. Another, a second or more after the
// first, ends the process at once.
void CatchInterrupts();
bool Interrupted();

}  // namespace hawser::conformance
