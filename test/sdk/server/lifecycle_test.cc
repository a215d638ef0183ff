#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <future>

#include "absl/synchronization/notification.h"

#include "hawser/base/duration.h"
#include "hawser/base/files.h"
#include "test/sdk/server/served_plugin.h"

namespace hawser::sdk {
namespace {

using FencingTest = ServedPlugin;
using DrainTest = ServedPlugin;
using SocketTest = ServedPlugin;

bool Leads(const PluginClient& client) { return client.Ensure(EnsureRequest({})).ok(); }

void Renew(ClientCall& stream, absl::Duration time_left, absl::Time sent_at) {
  pb::HoldLeadershipRequest request;
  DurationToProto(time_left, request.mutable_time_left());
  TimeToProto(sent_at, request.mutable_sent_at());
  pb::HoldLeadershipResponse response;
  EXPECT_TRUE(stream.Write(request) && stream.Read(response));
}

TEST_F(FencingTest, WritesNeedLeadershipAndDryRunsDoNot) {
  EXPECT_TRUE(absl::IsFailedPrecondition(client.Ensure(EnsureRequest({"web"})).status()));
  auto deletion = FromText<pb::DeleteLoadBalancerRequest>("service {uid: 'web'}");
  EXPECT_TRUE(absl::IsFailedPrecondition(client.Send("DeleteLoadBalancer", deletion)->Finish()));
  EXPECT_TRUE(
      absl::IsFailedPrecondition(client.Send("ChangeRoutes", pb::ChangeRoutesRequest())->Finish()));
  deletion.set_dry_run(true);
  EXPECT_THAT(client.Call<pb::DeleteLoadBalancerResponse>("DeleteLoadBalancer", deletion), IsOk());
}

TEST_F(FencingTest, ALookupMayWriteOnlyToInitializeUnderLeadership) {
  plugin.work = [](CallContext& context, const std::string&) { return context.CheckMayWrite(); };
  const auto may_write = [&](const std::string& fields) {
    const auto response = client.Call<pb::GetInstancesResponse>(
        "GetInstances", FromText<pb::GetInstancesRequest>("nodes {name: 'n'} " + fields));
    return response.value().instances(0).result().outcome() == pb::OUTCOME_DONE;
  };
  EXPECT_FALSE(may_write("purpose: PURPOSE_INITIALIZE"));
  const auto leader = client.Lead();
  EXPECT_TRUE(may_write("purpose: PURPOSE_INITIALIZE"));
  EXPECT_FALSE(may_write("purpose: PURPOSE_INITIALIZE dry_run: true"));
  EXPECT_FALSE(may_write("purpose: PURPOSE_REFRESH"));
  EXPECT_FALSE(may_write(""));
}

TEST_F(FencingTest, OldMessagesGiveLessTimeAndFutureOnesNoMore) {
  const auto stream = client.Open("HoldLeadership");
  Renew(*stream, absl::Minutes(10), absl::Now() - absl::Minutes(11));
  EXPECT_FALSE(Leads(client));
  Renew(*stream, absl::Minutes(10), absl::Now() - absl::Minutes(1));
  EXPECT_TRUE(Leads(client));
  Renew(*stream, absl::ZeroDuration(), absl::Now() + absl::Minutes(10));
  EXPECT_FALSE(Leads(client));
  stream->Write(pb::HoldLeadershipRequest());
  EXPECT_TRUE(absl::IsInvalidArgument(stream->Finish()));
}

TEST_F(FencingTest, StreamsMayOverlap) {
  const auto old_stream = client.Lead();
  auto new_stream = PluginClient(socket).Lead();
  EXPECT_THAT(old_stream->Finish(), IsOk());
  EXPECT_TRUE(Leads(client));
  new_stream.reset();
  EXPECT_TRUE(Eventually([&] { return !Leads(client); }));
}

TEST_F(FencingTest, ARunningWriteStopsWhenTheTimeRunsOutOrTheStreamCloses) {
  std::atomic<bool> started = false;
  plugin.work = [&](CallContext& context, const std::string&) {
    started = true;
    absl::Status status = context.Sleep(absl::InfiniteDuration());
    EXPECT_THAT(context.CheckMayWrite(), FailsWith("no leadership"));
    return status;
  };
  for (const bool closes : {false, true}) {
    auto leader = client.Lead();
    const auto call = client.Send("EnsureLoadBalancers", EnsureRequest({"web"}));
    ASSERT_TRUE(Eventually([&] { return started.exchange(false); }));
    if (closes) {
      leader.reset();
    } else {
      Renew(*leader, absl::Milliseconds(100), absl::Now());
    }
    pb::EnsureLoadBalancersResponse response;
    ASSERT_TRUE(call->Read(response));
    EXPECT_THAT(response.result().message(), testing::HasSubstr("cancelled: no leadership"));
  }
}

TEST_F(DrainTest, CallsInFlightEndWhileNewOnesAreRefused) {
  absl::Notification started;
  absl::Notification release;
  plugin.work = [&](CallContext& context, const std::string&) {
    started.Notify();
    release.WaitForNotificationWithTimeout(absl::Minutes(1));
    return context.CheckMayWrite();
  };
  const auto leader = client.Lead();
  const auto call = client.Send("EnsureLoadBalancers", EnsureRequest({"web"}));
  ASSERT_TRUE(started.WaitForNotificationWithTimeout(absl::Minutes(1)));
  auto drained = std::async(std::launch::async, [&] { return server->Drain(absl::Minutes(2)); });

  EXPECT_TRUE(Eventually([&] { return !client.Serving().value_or(true); }));
  EXPECT_TRUE(absl::IsUnavailable(client.Send("Describe", pb::DescribeRequest())->Finish()));
  Renew(*leader, absl::Hours(1), absl::Now());
  release.Notify();
  pb::EnsureLoadBalancersResponse response;
  EXPECT_TRUE(call->Read(response));
  EXPECT_EQ(response.result().outcome(), pb::OUTCOME_DONE);
  EXPECT_THAT(call->Finish(), IsOk());
  pb::HoldLeadershipResponse none;
  EXPECT_FALSE(leader->Read(none));
  EXPECT_TRUE(absl::IsUnavailable(leader->Finish()));
  EXPECT_TRUE(drained.get());
  EXPECT_FALSE(std::filesystem::exists(socket));
}

TEST_F(DrainTest, IsBoundedEvenIfThePluginIgnoresCancellation) {
  absl::Notification started;
  absl::Notification release;
  plugin.work = [&](CallContext& context, const std::string&) {
    started.Notify();
    release.WaitForNotificationWithTimeout(absl::Minutes(1));
    EXPECT_TRUE(absl::IsCancelled(context.CheckActive()));
    return absl::OkStatus();
  };
  const auto call = client.Send("GetVolumeLabels", pb::GetVolumeLabelsRequest());
  ASSERT_TRUE(started.WaitForNotificationWithTimeout(absl::Minutes(1)));
  EXPECT_FALSE(server->Drain(absl::Milliseconds(10)));
  EXPECT_TRUE(absl::IsUnavailable(call->Finish()));
  release.Notify();
  server.reset();
}

TEST_F(DrainTest, ACallThatNeverSendsItsRequestDoesNotHoldItUp) {
  const auto silent = client.Open("Describe");
  EXPECT_THAT(client.Serving(), IsOkAndHolds(true));
  EXPECT_TRUE(server->Drain(absl::Milliseconds(10)));
}

TEST_F(SocketTest, IsForItsOwnerAndGroupAndALiveOneIsNotReplaced) {
  EXPECT_EQ(static_cast<int>(std::filesystem::status(socket).permissions()), 0660);
  EXPECT_THAT(Server::Start(socket, plugin), FailsWith("another process is serving"));
  EXPECT_THAT(client.Serving(), IsOkAndHolds(true));
}

TEST_F(SocketTest, AStaleOneIsReplaced) {
  const std::string path = folder / "stale.sock";
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, path.size());
  const int fd = ::socket(AF_UNIX, SOCK_STREAM, 0);
  ASSERT_EQ(bind(fd, reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
  close(fd);
  const auto second = Server::Start(path, plugin);
  ASSERT_THAT(second, IsOk());
  EXPECT_THAT(PluginClient(path).Serving(), IsOkAndHolds(true));
}

TEST_F(SocketTest, ASuccessorsSocketIsLeftAlone) {
  std::filesystem::rename(socket, folder / "moved.sock");
  const auto successor = Server::Start(socket, plugin);
  server.reset();
  EXPECT_THAT(client.Serving(), IsOkAndHolds(true));
}

TEST_F(SocketTest, BadPathsAreClearErrors) {
  folder.Write("notes", "keep me");
  EXPECT_THAT(Server::Start(folder / "notes", plugin), FailsWith("is not a socket"));
  EXPECT_THAT(Server::Start(folder / "notes/a.sock", plugin),
              FailsWith("cannot create its folder"));
  EXPECT_THAT(ReadFile(folder / "notes"), IsOkAndHolds("keep me"));
  EXPECT_THAT(Server::Start(folder / std::string(100, 'x'), plugin), FailsWith("may have 107"));
}

}  // namespace
}  // namespace hawser::sdk
