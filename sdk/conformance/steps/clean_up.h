// Deletes what the cases have made.
#pragma once

#include <string>
#include <vector>

#include "sdk/conformance/lab.h"

namespace hawser::conformance {

enum class Scope { kOneCase, kWholeRun };

// Goes on after Ctrl-C. The shared load balancer goes only with the whole run. Returns a line for
// each thing that may be left, which the next clean-up of the whole run tries again.
std::vector<std::string> CleanUp(Lab& lab, Scope scope);

}  // namespace hawser::conformance
