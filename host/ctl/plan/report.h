// Reading a plan's document. Pure.
#pragma once

#include "host/ctl/json.h"
#include "host/ctl/page.h"

namespace hawser::host::ctl {

void RenderPlan(const Json& plan, Page& page);

// 1 if it has errors, else 2 if it has changes, else 0.
int PlanExitCode(const Json& plan);

}  // namespace hawser::host::ctl
