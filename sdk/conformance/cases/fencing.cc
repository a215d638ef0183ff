// HoldLeadership, and the writes that it guards.

#include "absl/strings/str_cat.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/balancers.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/steps/instances.h"
#include "sdk/conformance/steps/routes.h"

namespace hawser::conformance {
namespace {

constexpr absl::Duration kLongTerm = absl::Hours(1);
constexpr absl::Duration kShortTerm = absl::Milliseconds(100);

// A stream of the case's own. The lab's ends first.
class OwnStream {
 public:
  explicit OwnStream(Trial& t, Connection* connection = nullptr)
      : t_(t), stream_(connection == nullptr ? t.lab().connection() : *connection) {
    t.lab().Resign();
  }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  // The next case must not inherit its time.
  ~OwnStream() { stream_.Close(); }

  void Grant(absl::Duration time_left, absl::Duration age = absl::ZeroDuration()) {
    if (!t_.ok() || stream_.Grant(time_left, age)) return;
    t_.Show(stream_.call().Finish());
    t_.Expect(false, "a response to each message within 10s");
  }
  Leadership* operator->() { return &stream_; }

 private:
  Trial& t_;
  Leadership stream_;
};

// Deletes something that does not exist, which costs nothing if it is let through.
bool MayWrite(Trial& t) {
  if (!t.description().capabilities().load_balancers()) {
    return !IsFailed(ChangeOnce(t, ChangeRequest(t, {NewRoute(t, 0)}, {})).front());
  }
  const std::string request = DeleteRequest(t, UnknownService(t)).SerializeAsString();
  return !IsFailed(ReadDelete(t, *t.Send("DeleteLoadBalancer", request)));
}

void ExpectLeading(Trial& t, absl::string_view when) {
  t.Expect(t.Eventually([&] { return MayWrite(t); }), absl::StrCat("a write to be served ", when));
}

void ExpectFenced(Trial& t, absl::string_view when) {
  t.Expect(!MayWrite(t), absl::StrCat("a refusal ", when));
}

void EachGrantIsAnswered(Trial& t) {
  OwnStream stream(t);
  for (int i = 0; i < 3; ++i) stream.Grant(kLongTerm);
  pb::HoldLeadershipRequest undated;
  undated.mutable_time_left()->set_seconds(60);
  const bool answered = stream->Send(undated);
  t.Show(stream->Close());
  t.Expect(answered && t.last()->responses.size() == 4, "four responses to four messages");
}

void GrantWithoutTime(Trial& t) {
  OwnStream stream(t);
  stream->Send({});
  t.Show(stream->Close());
  t.Expect(absl::IsInvalidArgument(t.last()->status), "INVALID_ARGUMENT");
}

void UnledWriteOfNothing(Trial& t) {
  t.lab().Resign();
  ExpectFenced(t, "with no leadership");
  // A failed result of its own is as good as the status.
  t.Expect(t.last()->status.ok() || absl::IsFailedPrecondition(t.last()->status),
           "FAILED_PRECONDITION");
}

void UnledEnsure(Trial& t) {
  auto request = EnsureRequest(t, {OwnService(t)});
  t.lab().Resign();
  t.Expect(IsFailed(AwaitEnsure(t, request, StartEnsure(t, request)).front().result()),
           "a refusal with no leadership");
  ExpectNoBalancer(t, OwnService(t));
}

void UnledDelete(Trial& t) {
  auto shared = SharedBalancer(t);
  t.lab().Resign();
  const std::string request = DeleteRequest(t, ServiceIn(shared)).SerializeAsString();
  t.Expect(IsFailed(ReadDelete(t, *t.Send("DeleteLoadBalancer", request))),
           "a refusal with no leadership");
  ExpectExists(t, ServiceIn(shared));
}

void UnledRoutes(Trial& t) {
  const Routes old = GivenRoutes(t, {NewRoute(t, 0)});
  t.lab().Resign();
  for (const pb::Result& result : ChangeOnce(t, ChangeRequest(t, old, {NewRoute(t, 1)}))) {
    t.Expect(IsFailed(result), "a refusal with no leadership");
  }
  ExpectRoutes(t, old);
}

void TermRunsOut(Trial& t) {
  OwnStream stream(t);
  stream.Grant(kShortTerm);
  t.Sleep(kShortTerm * 1.5);
  ExpectFenced(t, "150 ms after a grant of 100 ms");
  stream.Grant(kLongTerm);
  ExpectLeading(t, "after a new grant on the same stream");
}

void TermRenewed(Trial& t) {
  OwnStream stream(t);
  stream.Grant(kShortTerm);
  stream.Grant(kLongTerm);
  t.Sleep(kShortTerm * 1.5);
  ExpectLeading(t, "after a grant of 100 ms was renewed for an hour");
}

void TermShortened(Trial& t) {
  OwnStream stream(t);
  stream.Grant(kLongTerm);
  stream.Grant(absl::ZeroDuration());
  ExpectFenced(t, "after a grant of an hour was followed by one of no time");
}

void OldGrant(Trial& t) {
  OwnStream stream(t);
  stream.Grant(kLongTerm, /*age=*/2 * kLongTerm);
  ExpectFenced(t, "after a grant of an hour that was sent two hours ago");
}

// The clock was set back.
void GrantFromTheFuture(Trial& t) {
  OwnStream stream(t);
  stream.Grant(kShortTerm, /*age=*/-kLongTerm);
  t.Sleep(kShortTerm * 1.5);
  ExpectFenced(t, "150 ms after a grant of 100 ms whose sent_at is an hour ahead");
}

void StreamClosed(Trial& t) {
  OwnStream stream(t);
  stream.Grant(kLongTerm);
  stream->Close();
  ExpectFenced(t, "after the stream was closed");
}

void HostDied(Trial& t) {
  const std::unique_ptr<Connection> other = ConnectAgain(t);
  if (other == nullptr) return;
  OwnStream stream(t, other.get());
  stream.Grant(kLongTerm);
  other->Sever();
  t.Expect(t.Eventually([&] { return !MayWrite(t); }),
           "a refusal after the leader's connection was cut");
}

// The host has connected again, and the plugin hears late that the old stream has ended.
void OldStreamEndsLate(Trial& t) {
  OwnStream old_stream(t);
  old_stream.Grant(kLongTerm);
  OwnStream new_stream(t);
  new_stream.Grant(kLongTerm);
  old_stream->Close();
  ExpectLeading(t, "while the newer of two streams is open");
}

void UnledReads(Trial& t) {
  t.lab().Resign();
  const pb::Capabilities& can = t.description().capabilities();
  ExpectDescribes(t, "with no leadership");
  if (can.instances()) ExpectRunning(t, OneLookUp(t));
  if (can.load_balancers()) ExpectNoBalancer(t, UnknownService(t));
  if (can.routes()) ListAll(t, ListRequest(t));
}

void UnledDryRuns(Trial& t) {
  auto shared = SharedBalancer(t);
  t.lab().Resign();
  shared.set_dry_run(true);
  Ensure(t, shared);
  pb::DeleteLoadBalancerRequest request = DeleteRequest(t, UnknownService(t));
  request.set_dry_run(true);
  Delete(t, request);
}

void UnledRouteDryRun(Trial& t) {
  pb::ChangeRoutesRequest request = ChangeRequest(t, {}, {NewRoute(t, 0)});
  request.set_dry_run(true);
  t.lab().Resign();
  ChangeRoutes(t, request);
}

}  // namespace

Cases FencingCases() {
  return {
      {"fence.answers", "9.1", EachGrantIsAnswered, kFencing},
      {"fence.no-time-left", "9.1", GrantWithoutTime, kFencing},
      {"fence.nothing-to-write", "9.2", UnledWriteOfNothing, kFencing | kWritingCall},
      {"fence.ensure", "9.2", UnledEnsure, kFencing | kBalancers, 1},
      {"fence.delete", "9.2", UnledDelete, kFencing | kBalancers},
      {"fence.routes", "9.2", UnledRoutes, kFencing | kRoutes},
      {"fence.runs-out", "9.3", TermRunsOut, kFencing | kWritingCall},
      {"fence.renewed", "9.3", TermRenewed, kFencing | kWritingCall},
      {"fence.shortened", "9.3", TermShortened, kFencing | kWritingCall},
      {"fence.old-grant", "9.3", OldGrant, kFencing | kWritingCall},
      {"fence.future-grant", "9.3", GrantFromTheFuture, kFencing | kWritingCall},
      {"fence.closed", "9.4", StreamClosed, kFencing | kWritingCall},
      {"fence.host-died", "9.4", HostDied, kFencing | kWritingCall},
      {"fence.two-streams", "9.4", OldStreamEndsLate, kFencing | kWritingCall},
      {"fence.reads", "9.5", UnledReads, kFencing},
      {"fence.dry-runs", "9.5", UnledDryRuns, kFencing | kDryRun | kBalancers},
      {"fence.route-dry-run", "9.5", UnledRouteDryRun, kFencing | kDryRun | kRoutes},
  };
}

}  // namespace hawser::conformance
