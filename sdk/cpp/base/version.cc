#include "hawser/base/version.h"

namespace hawser {

absl::string_view Version() { return HAWSER_VERSION; }

}  // namespace hawser
