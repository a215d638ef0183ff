// The plugin's process: killed, stopped, and started twice.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/balancers.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/steps/routes.h"

#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

constexpr absl::Duration kExitLimit = absl::Seconds(30);

void KillAndRestart(Trial& t) {
  if (!t.ok()) return;
  t.lab().KillPlugin();
  t.Prepare([&] { StartAgain(t); });
}

// With the HoldLeadership stream open, as under a host that leads.
void Terminate(Trial& t) {
  if (!t.ok()) return;
  const Process& process = *t.lab().process();
  process.Signal(SIGTERM);
  std::optional<int> code;
  for (const absl::Time end = absl::Now() + kExitLimit; !code && t.ok() && absl::Now() < end;) {
    code = process.Wait(absl::Milliseconds(50));
  }
  t.Show(nullptr);
  t.Expect(code == 0, "the exit code 0 within 30s of SIGTERM",
           absl::StrCat(code ? absl::StrCat("the exit code ", *code) : "a process that still runs",
                        process.LastWords()));
  t.lab().KillPlugin();
}

void StaleSocket(Trial& t) {
  t.lab().KillPlugin();
  StartAgain(t);
}

void LiveSocket(Trial& t) {
  const std::string start_id = t.description().start_id();
  absl::StatusOr<std::unique_ptr<Process>> second = Process::Start(t.lab().options().command);
  t.Require(second.status(), "a second process to start");
  bool taken = false;
  std::optional<int> code;
  for (const absl::Time end = absl::Now() + kExitLimit;
       !code && !taken && t.ok() && absl::Now() < end;) {
    code = (*second)->Wait(absl::Milliseconds(50));
    const std::unique_ptr<Connection> fresh = ConnectAgain(t);
    const auto answer = t.Parse<pb::DescribeResponse>(
        *t.Send("Describe", t.lab().DescribeRequest().SerializeAsString(),
                {.timeout = absl::Milliseconds(500), .connection = fresh.get()}));
    taken = answer.has_value() && answer->start_id() != start_id;
  }
  t.Show(nullptr);
  t.Expect(!taken, "the first process to keep its socket", "an answer from the second process");
  t.Expect(code.value_or(0) != 0, "a second process to exit with a code other than 0",
           code ? "the exit code 0" : "a process that still runs");
  if (second.ok()) second->reset();
  // The first may be alive and out of reach.
  if (!t.ok()) t.lab().KillPlugin();
}

void NewStartId(Trial& t) {
  const std::string before = t.description().start_id();
  KillAndRestart(t);
  t.Show(t.lab().describe_exchange());
  t.Expect(t.description().start_id() != before,
           absl::StrCat("another start_id than the last process's ", Quoted(before)));
}

void TerminateKeepsBalancers(Trial& t) {
  auto shared = SharedBalancer(t);
  Terminate(t);
  t.Prepare([&] { StartAgain(t); });
  ExpectExists(t, ServiceIn(shared));
}

void RestartWhenSettled(Trial& t) {
  auto shared = SharedBalancer(t);
  KillAndRestart(t);
  ExpectExists(t, ServiceIn(shared));
  ExpectSettled(t, shared);
}

// Kills the plugin half way through a create, and starts it again.
pb::EnsureLoadBalancersRequest KillWhileCreating(Trial& t) {
  auto request = EnsureRequest(t, {OwnService(t)});
  std::unique_ptr<Call> call = StartCreating(t, request);
  if (t.ok()) t.lab().process()->Signal(SIGKILL);
  call.reset();
  KillAndRestart(t);
  return request;
}

void RestartMidCreate(Trial& t) {
  SharedBalancer(t);
  const Resources before = ListResources(t);
  auto request = KillWhileCreating(t);
  Ensure(t, request);
  ExpectSettled(t, request);
  ExpectCleanDelete(t, ServiceIn(request), before);
}

void RestartMidCreateThenDelete(Trial& t) {
  SharedBalancer(t);
  const Resources before = ListResources(t);
  auto request = KillWhileCreating(t);
  ExpectCleanDelete(t, ServiceIn(request), before);
}

void RestartKeepsRoutes(Trial& t) {
  const Routes routes = GivenRoutes(t, {NewRoute(t, 0)});
  KillAndRestart(t);
  ExpectRoutes(t, routes);
}

}  // namespace

Cases RestartCases() {
  return {
      {"process.stale-socket", "1.3", StaleSocket, kCommand},
      {"process.live-socket", "1.4", LiveSocket, kCommand},
      {"process.sigterm", "1.5", Terminate, kCommand},
      {"process.start-id", "4.3", NewStartId, kCommand},
      {"lb.sigterm", "1.5", TerminateKeepsBalancers, kCommand | kBalancers},
      {"lb.restart", "2.6", RestartWhenSettled, kCommand | kBalancers},
      {"lb.restart-mid-create", "2.6", RestartMidCreate, kCommand | kBalancers, 1},
      {"lb.restart-then-delete", "2.6", RestartMidCreateThenDelete, kCommand | kBalancers, 1},
      {"route.restart", "2.6", RestartKeepsRoutes, kCommand | kRoutes},
  };
}

}  // namespace hawser::conformance
