// Asking where a volume lives.
#pragma once

#include "sdk/conformance/trial.h"

namespace hawser::conformance {

// One try. A bare status becomes the result.
pb::GetVolumeLabelsResponse LocateOnce(Trial& t, const pb::Volume& volume);
// Asks again while an answer may still come.
pb::GetVolumeLabelsResponse Locate(Trial& t, const pb::Volume& volume);

}  // namespace hawser::conformance
