#pragma once

#include <string>
#include <vector>

#include "host/ctl/json.h"
#include "host/ctl/page.h"

namespace hawser::host::ctl {

struct Finding {
  // Which check made it, and one of the four severities below.
  std::string check;
  std::string severity;
  std::string message;
  std::string fix;   // For a warning or an error.
  std::string yaml;  // To apply, if that is the fix.
};
using Findings = std::vector<Finding>;

inline constexpr const char* kOk = "ok";
inline constexpr const char* kSkipped = "skipped";
inline constexpr const char* kWarning = "warning";
inline constexpr const char* kError = "error";

Json FindingsJson(const Findings& findings);
Findings FindingsFromJson(const Json& document);
void RenderFindings(const Json& document, Page& page);

}  // namespace hawser::host::ctl
