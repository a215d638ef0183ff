#include "host/kube/watch/informer.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "test/host/kube/encode.h"
#include "test/host/kube/fake_server.h"
#include "test/support/status_matchers.h"

namespace hawser::kube {
namespace {

class InformerTest : public FakeServerTest {
 protected:
  static std::string Item(const std::string& name) {
    return encode::Bytes(2, encode::Meta(name, 1));
  }
  static std::string WatchFrom(int version) {
    return absl::StrCat("resourceVersion=", version,
                        "&allowWatchBookmarks=true&timeoutSeconds=30&watch=true");
  }
  static std::string Failure(int code) {
    return encode::Event("ERROR", encode::Int(6, code), "Status");
  }

  void Page(int version, const std::string& items, const std::string& next = "") {
    Stream(encode::NodeList(version, items, next));
    Reply(200, "");
  }
  // The query of the next request, which may take a backoff to come.
  std::string NextQuery() {
    for (int i = 0; i < 600 && !sent_.back().done; ++i) executor_.RunFor(absl::Milliseconds(100));
    const std::string& url = sent_.back().request.url;
    return url.find('?') == std::string::npos ? "" : url.substr(url.find('?') + 1);
  }
  std::string Names() {
    std::string names;
    for (const auto& [name, node] : store_.objects()) names += name;
    return names;
  }

  Store<Node> store_;
  Informer informer_{*client_, kNodes, std::make_unique<StoreCache<Node>>(store_), 1};
};

TEST_F(InformerTest, ListsConsistentlyInPagesAndThenWatches) {
  EXPECT_EQ(sent_.back().line(), "GET https://api.test/api/v1/nodes?limit=500");
  Page(10, Item("a"), "x=");
  EXPECT_FALSE(store_.synced());
  EXPECT_EQ(NextQuery(), "limit=500&continue=x%3D");
  Page(10, Item("b"));
  EXPECT_TRUE(store_.synced());
  EXPECT_EQ(NextQuery(), WatchFrom(10));
  EXPECT_EQ(sent_.back().request.idle_timeout, absl::Seconds(45));
  Stream(encode::Event("ADDED", encode::Meta("c", 11)) +
         encode::Event("DELETED", encode::Meta("a", 12)));
  EXPECT_EQ(Names(), "bc");
}

TEST_F(InformerTest, ARefusedListLeavesGapsUntilAWholeOne) {
  Page(10, Item("a"), "again");
  EXPECT_EQ(NextQuery(), "limit=500&continue=again");
  EXPECT_FALSE(store_.has_gaps());
  Page(10, Item("b"), "again");
  EXPECT_EQ(Names(), "");
  EXPECT_TRUE(store_.has_gaps());
  EXPECT_EQ(NextQuery(), "limit=500");
  Page(11, Item("a"), "next");
  EXPECT_TRUE(store_.has_gaps());
  EXPECT_EQ(NextQuery(), "limit=500&continue=next");
  Page(11, Item("b"));
  EXPECT_EQ(Names(), "ab");
  EXPECT_FALSE(store_.has_gaps());
}

TEST_F(InformerTest, ResumesAtOnceFromTheLastWholeEventOrBookmark) {
  Page(10, Item("a"));
  Stream(encode::Event("MODIFIED", encode::Meta("a", 11)) +
         encode::Event("ADDED", encode::Meta("b", 12)).substr(0, 20));
  Reply(200, "");
  ASSERT_EQ(sent_.size(), 3U);
  EXPECT_EQ(NextQuery(), WatchFrom(11));
  Stream(encode::Event("BOOKMARK", encode::Meta("", 20)));
  Reply(200, "");
  EXPECT_EQ(NextQuery(), WatchFrom(20));
  EXPECT_EQ(Names(), "a");
  EXPECT_THAT(store_.health(), IsOk());
}

TEST_F(InformerTest, ReconnectsWithNoListAndIsStaleUntilItHasCaughtUp) {
  informer_.Reconnect();
  Page(10, Item("a"));
  informer_.Reconnect();
  EXPECT_EQ(sent_.size(), 2U) << "a list or a new watch is left alone";
  executor_.RunFor(absl::Seconds(20));

  informer_.Reconnect();
  executor_.RunFor(absl::Seconds(1));
  EXPECT_THAT(store_.health(), FailsWith("catching up"));
  ASSERT_EQ(sent_.size(), 3U);
  EXPECT_EQ(NextQuery(), WatchFrom(10));
  Stream(encode::Event("ADDED", encode::Meta("missed", 11)));
  executor_.RunFor(absl::Milliseconds(100));
  EXPECT_THAT(store_.health(), IsOk());
  EXPECT_EQ(Names(), "amissed");
}

TEST_F(InformerTest, ResumesAfterTroubleThatLosesNoHistory) {
  Page(10, Item("a"));
  const std::vector<absl::StatusOr<http::Response>> troubles = {
      http::MarkNeverSent(absl::UnavailableError("refused")), absl::UnavailableError("reset"),
      absl::DeadlineExceededError("silent"), http::Response{429}};
  for (const auto& trouble : troubles) {
    End(trouble);
    EXPECT_THAT(store_.health(), FailsWith("watch nodes: "));
    EXPECT_EQ(NextQuery(), WatchFrom(10));
    Stream("");
    EXPECT_THAT(store_.health(), FailsWith("watch nodes: ")) << "it has yet to catch up";
    executor_.RunFor(absl::Seconds(1));
    EXPECT_THAT(store_.health(), IsOk());
  }
  EXPECT_EQ(http_->closings, 1);
}

TEST_F(InformerTest, ListsAgainWhenTheWatchCannotGoOn) {
  const std::vector<std::function<void()>> ends = {
      [&] { Reply(410); },
      [&] { Stream(Failure(410)); },
      [&] { Stream(Failure(504)); },
      [&] { Stream(encode::Frame("nonsense")); },
      [&] { Stream(encode::Event("ADDED", encode::Meta("s", 11), "Service")); },
  };
  for (const auto& end : ends) {
    Page(10, Item("a"));
    end();
    EXPECT_FALSE(store_.health().ok());
    ASSERT_EQ(NextQuery(), "limit=500");
  }
  Page(30, Item("b"));
  EXPECT_EQ(Names(), "b");
}

TEST_F(InformerTest, DoesNotSpinOnWatchesThatEndAtOnce) {
  Page(10, Item("a"));
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(NextQuery(), WatchFrom(10));
    Reply(200, "");
    EXPECT_FALSE(sent_.back().done);
  }
  EXPECT_EQ(NextQuery(), "limit=500");
}

TEST_F(InformerTest, ListsInOnePieceWhenItsPagesExpire) {
  Page(10, Item("a"), "x");
  Reply(410);
  EXPECT_EQ(NextQuery(), "");
  Page(20, Item("b"));
  EXPECT_EQ(Names(), "b");
}

TEST_F(InformerTest, ErasesNothingOnTheWordOfABadList) {
  Page(10, Item("a") + Item("b"));
  Reply(410);
  const std::string list = encode::NodeList(20, Item("a") + Item("b"));
  const std::vector<std::pair<std::function<void()>, std::string>> cases = {
      {[&] { Reply(200, ""); }, "cut short"},
      {[&] { Stream(R"({"items":[]})", kJson); }, "must pass protobuf through"},
      {[&] {
         Stream(list.substr(0, list.size() - 10));
         End(absl::UnavailableError("reset"));
       },
       "reset"},
  };
  for (const auto& [answer, cause] : cases) {
    ASSERT_EQ(NextQuery(), "limit=500");
    answer();
    EXPECT_THAT(store_.health(), FailsWith(cause));
    EXPECT_EQ(Names(), "ab");
  }
}

TEST_F(InformerTest, KeepsTryingAServerThatIsDownAndLogsItOnce) {
  for (int i = 0; i < 20; ++i) {
    End(http::MarkNeverSent(absl::UnavailableError("refused")));
    executor_.RunFor(absl::Seconds(4));
    ASSERT_TRUE(sent_.back().done);
  }
  EXPECT_EQ(log_.Count("refused"), 1);
}

}  // namespace
}  // namespace hawser::kube
