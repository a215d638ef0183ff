// The plugin's process, and its cloud as the user's commands see it.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "sdk/conformance/trial.h"

namespace hawser::conformance {

using Resources = std::vector<std::string>;

// The lines that the fixture's listResources prints, sorted. Without that command, none.
Resources ListResources(Trial& t);
// Expects the cloud to hold just that, now or soon. Does nothing without the command.
void ExpectResources(Trial& t, const Resources& wanted, absl::string_view why);

// Runs `steps` while every call to the cloud fails. The outage ends even if the case does.
void DuringOutage(Trial& t, absl::FunctionRef<void()> steps);

// These two ask what the host asks of any plugin, and need no cloud.
void ExpectDescribes(Trial& t, absl::string_view when, const Sending& sending = {});
void ExpectServing(Trial& t);
// Another connection to the plugin. Null if the case has ended.
std::unique_ptr<Connection> ConnectAgain(Trial& t);

// Starts the plugin again after it was killed or has exited, and leads it.
void StartAgain(Trial& t);

}  // namespace hawser::conformance
