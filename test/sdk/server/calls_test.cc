#include <atomic>
#include <stdexcept>

#include "absl/synchronization/notification.h"

#include "hawser/base/duration.h"
#include "hawser/base/metrics.h"
#include "hawser/base/secrets.h"
#include "test/sdk/server/served_plugin.h"

namespace hawser::sdk {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using CallsTest = ServedPlugin;

TEST_F(CallsTest, DescribeHealthAndMetricsComeFromTheSdk) {
  const auto described = client.Call<pb::DescribeResponse>("Describe", pb::DescribeRequest());
  ASSERT_THAT(described, IsOk());
  EXPECT_EQ(described->name(), "scripted");
  EXPECT_THAT(described->version(), Not(IsEmpty()));
  EXPECT_TRUE(described->capabilities().fencing() && described->capabilities().metrics());
  EXPECT_THAT(client.Serving(), IsOkAndHolds(true));

  const auto other = Server::Start(folder / "other.sock", plugin);
  const auto again = PluginClient(folder / "other.sock")
                         .Call<pb::DescribeResponse>("Describe", pb::DescribeRequest());
  ASSERT_THAT(again, IsOk());
  EXPECT_NE(again->start_id(), described->start_id());

  static const Counter counter("hawser_test_things_total", "Things.");
  const auto metrics = client.Call<pb::GetMetricsResponse>("GetMetrics", pb::GetMetricsRequest());
  ASSERT_THAT(metrics, IsOk());
  EXPECT_THAT(metrics->text(), HasSubstr("hawser_test_things_total 0"));
}

TEST_F(CallsTest, UnknownAndMalformedCallsAreRefused) {
  const pb::DescribeRequest empty;
  for (const char* method : {"Reboot", "/other.Service/Describe", "ListRoutes"}) {
    EXPECT_TRUE(absl::IsUnimplemented(client.Send(method, empty)->Finish())) << method;
  }
  EXPECT_THAT(client.Open("Describe")->Finish(), FailsWith("no request"));
  EXPECT_THAT(client.Send("GetLoadBalancer", empty)->Finish(), FailsWith("no UID"));
  EXPECT_THAT(client.Send("DeleteLoadBalancer", empty)->Finish(), FailsWith("no UID"));
  const auto leader = client.Lead();
  EXPECT_THAT(client.Ensure(EnsureRequest({"a", "a"})), FailsWith("comes twice"));
  auto answers = client.Ensure(EnsureRequest({"", "b"})).value();
  EXPECT_EQ(answers[""].result().failure_kind(), pb::FAILURE_KIND_INVALID_INPUT);
  EXPECT_EQ(answers["b"].result().outcome(), pb::OUTCOME_DONE);
}

TEST_F(CallsTest, AcceptsARequestFarBeyondGrpcsDefaultLimit) {
  pb::GetInstancesRequest request;
  request.add_nodes()->set_json(std::string(size_t{40} << 20, 'x'));
  EXPECT_THAT(client.Call<pb::GetInstancesResponse>("GetInstances", request), IsOk());
}

TEST_F(CallsTest, AFailedLookupIsNeverAnAnswerAndFailsNoOther) {
  plugin.work = [](CallContext&, const std::string& name) {
    if (name == "throws") throw std::runtime_error("boom");
    return name == "fails" ? absl::NotFoundError("404") : absl::OkStatus();
  };
  const auto response = client.Call<pb::GetInstancesResponse>(
      "GetInstances", FromText<pb::GetInstancesRequest>(
                          "nodes {name: 'throws'} nodes {name: 'fails'} nodes {name: 'gone'}"));
  ASSERT_THAT(response, IsOk());
  ASSERT_EQ(response->instances_size(), 3);
  for (const int i : {0, 1}) {
    EXPECT_EQ(response->instances(i).state(), pb::INSTANCE_STATE_UNSPECIFIED);
    EXPECT_EQ(response->instances(i).result().failure_kind(), pb::FAILURE_KIND_TRANSIENT);
  }
  EXPECT_THAT(response->instances(0).result().message(), HasSubstr("boom"));
  EXPECT_EQ(response->instances(2).node_name(), "gone");
  EXPECT_EQ(response->instances(2).state(), pb::INSTANCE_STATE_NOT_FOUND);
  EXPECT_EQ(response->instances(2).labels().at("odd"), "a\uFFFD");
}

TEST_F(CallsTest, AFailureCarriesWhatWasCollectedRedactedAndAsUtf8) {
  RegisterSecret("hunter2-secret");
  plugin.work = [](CallContext& context, const std::string&) {
    context.AddWarning("Odd", "key hunter2-secret");
    context.RecordChange(FromText<pb::Change>("action: CHANGE_ACTION_CREATE kind: 'Listener'"));
    return absl::PermissionDeniedError("hunter2-secret \xff" + std::string(100'000, 'x'));
  };
  const auto leader = client.Lead();
  const pb::Result result = client.Ensure(EnsureRequest({"web"})).value().at("web").result();
  EXPECT_EQ(result.failure_kind(), pb::FAILURE_KIND_DENIED);
  EXPECT_THAT(result.message(), testing::StartsWith("[redacted] \uFFFD"));
  EXPECT_LE(result.message().size(), 8192U);
  ASSERT_EQ(result.events_size(), 1);
  EXPECT_EQ(result.events(0).message(), "key [redacted]");
  EXPECT_EQ(result.changes_size(), 1);
}

TEST_F(CallsTest, OnlyRealChangesAreAuditedWithTheirRequestAndObject) {
  plugin.work = [](CallContext& context, const std::string&) {
    context.RecordChange(FromText<pb::Change>(
        "action: CHANGE_ACTION_UPDATE kind: 'Listener' name: 'l' fields {field: 'port' to: '2'}"));
    return absl::OkStatus();
  };
  const auto leader = client.Lead();
  pb::EnsureLoadBalancersRequest request = EnsureRequest({"web"});
  request.set_dry_run(true);
  EXPECT_EQ(client.Ensure(request).value().at("web").result().changes_size(), 1);
  EXPECT_THAT(log.With("Changed a cloud resource"), IsEmpty());
  request.set_dry_run(false);
  ASSERT_THAT(client.Ensure(request, {.metadata = {{"x-request-id", "r-7"}}}), IsOk());
  EXPECT_THAT(log.With("Changed a cloud resource"),
              ElementsAre(AllOf(HasSubstr(R"(requestID="r-7")"), HasSubstr(R"(service="ns/web")"),
                                HasSubstr(R"(action="update")"), HasSubstr("port: (none) -> 2"))));
}

TEST_F(CallsTest, TheContextAndSpansFollowTheCall) {
  std::mutex mutex;
  std::vector<SpanData> spans;
  SetSpanExporter(
      [&](SpanData span) {
        const std::lock_guard lock(mutex);
        spans.push_back(std::move(span));
      },
      [](const TraceContext&, const TraceContext&) { return true; });
  TraceContext seen;
  plugin.work = [&](CallContext& context, const std::string&) {
    EXPECT_EQ(context.cluster_name(), "lab");
    EXPECT_GT(context.TimeLeft(), absl::Seconds(10));
    EXPECT_LE(context.TimeLeft(), absl::Seconds(125));
    seen = context.trace();
    return absl::OkStatus();
  };
  const auto leader = client.Lead();
  const std::string parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
  EXPECT_THAT(client.Ensure(EnsureRequest({"web"}), {.metadata = {{"traceparent", parent}}}),
              IsOk());
  SetSpanExporter(nullptr, nullptr);
  ASSERT_EQ(spans.size(), 2U);
  EXPECT_EQ(spans[1].parent.ToTraceparent(), parent);
  EXPECT_EQ(spans[0].parent.span_id, spans[1].context.span_id);
  EXPECT_EQ(seen.span_id, spans[0].context.span_id);
}

TEST_F(CallsTest, ServicesRunTogetherAndAnswerAsEachEnds) {
  constexpr int kServices = 40;
  std::atomic<int> running = 0;
  absl::Notification release;
  plugin.work = [&](CallContext&, const std::string& name) {
    ++running;
    EXPECT_TRUE(Eventually([&] { return running == kServices; }));
    if (name != "0") return absl::OkStatus();
    release.WaitForNotificationWithTimeout(absl::Minutes(1));
    return Pending("warming up", absl::Seconds(7));
  };
  std::vector<std::string> names(kServices);
  for (int i = 0; i < kServices; ++i) names[i] = std::to_string(i);
  const auto leader = client.Lead();
  const auto call = client.Send("EnsureLoadBalancers", EnsureRequest(names));
  pb::EnsureLoadBalancersResponse response;
  for (int i = 1; i < kServices; ++i) {
    EXPECT_TRUE(call->Read(response));
    EXPECT_EQ(response.result().outcome(), pb::OUTCOME_DONE);
  }
  release.Notify();
  ASSERT_TRUE(call->Read(response));
  EXPECT_EQ(response.result().outcome(), pb::OUTCOME_PENDING);
  EXPECT_EQ(DurationFromProto(response.result().retry_after()), absl::Seconds(7));
  EXPECT_EQ(response.ingress(0).hostname(), "0");
  EXPECT_THAT(call->Finish(), IsOk());
}

TEST_F(CallsTest, ARepeatWaitsForTheAbandonedCallOfItsServiceAlone) {
  std::atomic<int> in_web = 0;
  std::atomic<bool> first = true;
  absl::Notification release;
  plugin.work = [&](CallContext& context, const std::string& name) {
    if (name == "other" || context.dry_run()) return absl::OkStatus();
    EXPECT_EQ(++in_web, 1);
    if (first.exchange(false)) release.WaitForNotificationWithTimeout(absl::Minutes(1));
    --in_web;
    return absl::OkStatus();
  };
  const auto leader = client.Lead();
  auto abandoned = client.Send("EnsureLoadBalancers", EnsureRequest({"web"}));
  ASSERT_TRUE(Eventually([&] { return !first; }));
  abandoned.reset();

  const auto deletion = client.Send(
      "DeleteLoadBalancer", FromText<pb::DeleteLoadBalancerRequest>("service {uid: 'web'}"));
  const auto repeat = client.Send("EnsureLoadBalancers", EnsureRequest({"web", "other"}));
  pb::EnsureLoadBalancersResponse response;
  EXPECT_TRUE(repeat->Read(response));
  EXPECT_EQ(response.service_uid(), "other");
  pb::EnsureLoadBalancersRequest plan = EnsureRequest({"web"});
  plan.set_dry_run(true);
  EXPECT_THAT(client.Ensure(plan), IsOk());
  release.Notify();
  EXPECT_TRUE(repeat->Read(response));
  EXPECT_EQ(response.result().outcome(), pb::OUTCOME_DONE);
  pb::DeleteLoadBalancerResponse deleted;
  EXPECT_TRUE(deletion->Read(deleted));
  EXPECT_EQ(deleted.result().outcome(), pb::OUTCOME_DONE);
}

TEST_F(CallsTest, AWholeBatchFinishesEveryServiceOnceAndFreesThem) {
  plugin.whole_batch = [](ServiceBatch& batch) {
    const std::vector<ClaimedService*> services = batch.ClaimAll().value();
    services[0]->Finish(absl::OkStatus());
    services[0]->Finish(absl::InternalError("too late"));
    return WithRetryAfter(absl::ResourceExhaustedError("slow down"), absl::Seconds(3));
  };
  const auto leader = client.Lead();
  for (int round = 0; round < 2; ++round) {
    const auto answers = client.Ensure(EnsureRequest({"a", "b"})).value();
    EXPECT_EQ(answers.at("a").result().outcome(), pb::OUTCOME_DONE);
    EXPECT_EQ(answers.at("b").result().failure_kind(), pb::FAILURE_KIND_THROTTLED);
    EXPECT_EQ(answers.at("b").result().retry_after().seconds(), 3);
  }
  plugin.whole_batch = [](ServiceBatch&) { return absl::OkStatus(); };
  EXPECT_EQ(client.Ensure(EnsureRequest({"a"})).value().at("a").result().outcome(),
            pb::OUTCOME_FAILED);
}

TEST_F(CallsTest, CancellationAndTheDeadlineInterruptASleep) {
  std::atomic<int> started = 0;
  std::atomic<int> interrupted = 0;
  plugin.work = [&](CallContext& context, const std::string&) {
    ++started;
    absl::Status status = context.Sleep(absl::InfiniteDuration());
    if (!status.ok()) ++interrupted;
    return status;
  };
  auto call = client.Send("GetVolumeLabels", pb::GetVolumeLabelsRequest(), {absl::Hours(1)});
  ASSERT_TRUE(Eventually([&] { return started == 1; }));
  call.reset();
  EXPECT_TRUE(Eventually([&] { return interrupted == 1; }));

  call = client.Send("GetVolumeLabels", pb::GetVolumeLabelsRequest(), {absl::Milliseconds(300)});
  pb::GetVolumeLabelsResponse response;
  call->Read(response);
  EXPECT_NE(response.result().outcome(), pb::OUTCOME_DONE);
  EXPECT_TRUE(Eventually([&] { return interrupted == started; }));
  server.reset();
}

TEST_F(CallsTest, ARouteIsNotCreatedOverOneThatCouldNotBeDeleted) {
  std::vector<std::string> steps;
  plugin.work = [&](CallContext&, const std::string& step) {
    steps.push_back(step);
    return step == "delete a" ? absl::UnavailableError("busy") : absl::OkStatus();
  };
  const auto leader = client.Lead();
  const auto response = client.Call<pb::ChangeRoutesResponse>(
      "ChangeRoutes", FromText<pb::ChangeRoutesRequest>(
                          "creates {destination_cidr: 'a'} creates {destination_cidr: 'b'}"
                          "deletes {destination_cidr: 'a'} deletes {destination_cidr: 'b'}"));
  ASSERT_THAT(response, IsOk());
  EXPECT_THAT(steps, ElementsAre("delete a", "delete b", "create b"));
  EXPECT_EQ(response->create_results(0).outcome(), pb::OUTCOME_FAILED);
  EXPECT_EQ(response->create_results(1).outcome(), pb::OUTCOME_DONE);
}

}  // namespace
}  // namespace hawser::sdk
