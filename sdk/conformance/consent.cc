#include "sdk/conformance/consent.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sdk/conformance/interrupt.h"

#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

// Empty if nothing is created.
std::string WhatIsCreated(const Lab& lab, const Cases& cases) {
  uint32_t needs = 0;
  int in_all = 1;  // The shared one.
  int at_a_time = 1;
  for (const Case& each : cases) {
    needs |= each.needs;
    in_all += each.own_services;
    at_a_time = std::max(at_a_time, 1 + each.own_services);
  }
  std::string text;
  if ((needs & kBalancers) != 0) {
    absl::StrAppend(&text, "  - up to ", in_all, " load balancers, at most ", at_a_time,
                    " at a time, for Services called hawser-conformance/hc-", lab.run_id(),
                    "-*.\n    Unless the fixture's annotations say otherwise they are public.\n"
                    "    They forward to node ports 31700 to 31723 of its instances.\n");
  }
  if ((needs & kRoutes) != 0) {
    absl::StrAppend(&text, "  - routes to ", absl::StrJoin(lab.fixture().AllRouteCidrs(), ", "),
                    ", through the fixture's instances.\n");
  }
  return text;
}

bool UserSaysYes() {
  std::cout << "Go ahead? [y/N] " << std::flush;
  for (pollfd input{.fd = STDIN_FILENO, .events = POLLIN}; poll(&input, 1, 100) <= 0;) {
    if (Interrupted()) return false;
  }
  std::string line;
  std::getline(std::cin, line);
  const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(line));
  return word == "y" || word == "yes";
}

absl::Status Confirm(const Lab& lab, absl::string_view otherwise) {
  if (lab.options().yes) return absl::OkStatus();
  if (isatty(STDIN_FILENO) == 0) {
    return absl::FailedPreconditionError(
        absl::StrCat(otherwise, ": there is no terminal to ask on, so pass --yes to go ahead"));
  }
  return UserSaysYes() ? absl::OkStatus() : absl::CancelledError(otherwise);
}

}  // namespace

absl::Status AskConsent(const Lab& lab, const Cases& cases) {
  const std::string created = WhatIsCreated(lab, cases);
  if (created.empty()) return absl::OkStatus();
  std::cout << "This run creates, in the cloud of the plugin " << Quoted(lab.description().name())
            << ":\n"
            << created << "That may cost money. It deletes them again, also after Ctrl-C.\n"
            << "If it is killed, run it again with --clean-up=" << lab.run_id() << ".\n"
            << std::flush;
  return Confirm(lab, "nothing was created");
}

absl::Status AskToDeleteRoutes(const Lab& lab) {
  std::cout << "This deletes every route to " << absl::StrJoin(lab.fixture().AllRouteCidrs(), ", ")
            << ", whoever made it.\n"
            << std::flush;
  return Confirm(lab, "nothing was deleted");
}

}  // namespace hawser::conformance
