#include "sdk/conformance/steps/cloud.h"

#include <algorithm>
#include <iostream>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

constexpr absl::Duration kCommandLimit = absl::Minutes(5);

std::string OnlyIn(const Resources& these, const Resources& others, absl::string_view mark) {
  constexpr size_t kMostLines = 10;
  Resources extra;
  std::set_difference(these.begin(), these.end(), others.begin(), others.end(),
                      std::back_inserter(extra));
  std::string text;
  for (size_t i = 0; i < std::min(extra.size(), kMostLines); ++i) {
    absl::StrAppend(&text, "\n", mark, EscapeControls(extra[i].substr(0, 300)));
  }
  if (extra.size() > kMostLines) {
    absl::StrAppend(&text, "\n", mark, "and ", extra.size() - kMostLines, " more");
  }
  return text;
}

}  // namespace

Resources ListResources(Trial& t) {
  if (t.fixture().list_resources.empty() || !t.ok()) return {};
  const absl::StatusOr<std::string> output = RunShell(t.fixture().list_resources, kCommandLimit);
  t.Require(output.status(), "commands.listResources to succeed");
  Resources lines = absl::StrSplit(output.value_or(""), '\n', absl::SkipWhitespace());
  std::sort(lines.begin(), lines.end());
  return lines;
}

void ExpectResources(Trial& t, const Resources& wanted, absl::string_view why) {
  Resources now;
  if (t.Eventually([&] { return (now = ListResources(t)) == wanted; })) return;
  t.Expect(
      false, absl::StrCat("the cloud as it was before, ", why),
      absl::StrCat("listResources differs:", OnlyIn(now, wanted, "+ "), OnlyIn(wanted, now, "- ")));
}

void DuringOutage(Trial& t, absl::FunctionRef<void()> steps) {
  if (!t.ok()) return;
  t.Require(RunShell(t.fixture().begin_outage, kCommandLimit).status(),
            "commands.beginOutage to succeed");
  steps();
  const absl::Status ended = RunShell(t.fixture().end_outage, kCommandLimit).status();
  // The case may have its verdict already, and the user must hear of this in any event.
  if (!ended.ok()) std::cerr << "commands.endOutage failed: " << ended.message() << "\n";
  t.Require(ended, "commands.endOutage to succeed");
}

void ExpectDescribes(Trial& t, absl::string_view when, const Sending& sending) {
  t.Expect(t.Send("Describe", t.lab().DescribeRequest().SerializeAsString(), sending)->status.ok(),
           absl::StrCat("a description ", when));
}

void ExpectServing(Trial& t) {
  constexpr absl::string_view kServing = "\x08\x01";  // Field 1 of HealthCheckResponse is 1.
  const ExchangePtr exchange = t.Send("/grpc.health.v1.Health/Check", "");
  t.Expect(exchange->status.ok() && exchange->responses.size() == 1 &&
               exchange->responses[0] == kServing,
           "the status SERVING");
}

std::unique_ptr<Connection> ConnectAgain(Trial& t) {
  absl::StatusOr<std::unique_ptr<Connection>> opened = Connection::Open(t.lab().options().socket);
  return t.Expect(opened.ok(), "another connection", opened.status().message()) ? *std::move(opened)
                                                                                : nullptr;
}

void StartAgain(Trial& t) {
  if (!t.ok()) return;
  const absl::Status reached = t.lab().Reach();
  if (t.Expect(reached.ok(), "the plugin to start again", reached.message())) {
    t.Require(t.lab().Lead(), "the plugin to accept the leadership");
  }
}

}  // namespace hawser::conformance
