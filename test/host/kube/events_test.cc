#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/base/secrets.h"
#include "host/kube/events/event_sink.h"
#include "test/host/kube/fake_server.h"

namespace hawser::kube {
namespace {

class EventsTest : public FakeServerTest {
 protected:
  void Record(const std::string& message, const std::string& reason = "Why",
              const std::string& name = "a") {
    recorder_.Record({Kind::kNode, "", name, "uid"}, EventType::kWarning, reason, message);
  }
  // Records an Event, accepts its request and returns the body. Null if none was sent.
  nlohmann::json Written(const std::string& message, const std::string& reason = "Why",
                         const std::string& name = "a") {
    Record(message, reason, name);
    executor_.RunUntilIdle();
    if (!sent_.back().done) return nullptr;
    const std::string body = sent_.back().request.body;
    Reply(200);
    return nlohmann::json::parse(body);
  }

  bool busy_ = false;
  EventSink sink_{executor_, [this] { return busy_; }};
  EventRecorder& recorder_ = sink_.AddRecorder(*client_, "component");
};

TEST_F(EventsTest, CreatesAnEventAndCountsItsRepeats) {
  EXPECT_EQ(Written("text"), nlohmann::json::parse(R"({
      "apiVersion": "v1", "kind": "Event",
      "metadata": {"name": "a.18fae27693b40000", "namespace": "default"},
      "involvedObject":
          {"apiVersion": "v1", "kind": "Node", "namespace": "", "name": "a", "uid": "uid"},
      "source": {"component": "component"}, "reportingComponent": "component",
      "type": "Warning", "reason": "Why", "message": "text", "count": 1,
      "firstTimestamp": "2027-01-15T08:00:00Z", "lastTimestamp": "2027-01-15T08:00:00Z"})"));
  executor_.RunFor(absl::Seconds(5));
  EXPECT_EQ(Written("text").dump(),
            R"({"count":2,"lastTimestamp":"2027-01-15T08:00:05Z","message":"text"})");
  EXPECT_EQ(sent_.back().line(),
            "PATCH https://api.test/api/v1/namespaces/default/events/a.18fae27693b40000");

  Record("text");
  executor_.RunUntilIdle();
  Reply(404, NotFoundBody("events", "a.18fae27693b40000"));
  EXPECT_EQ(sent_.back().request.method, "POST");
  EXPECT_EQ(nlohmann::json::parse(sent_.back().request.body)["count"], 3);
}

TEST_F(EventsTest, FoldsFromTheTenthMessageUntilAPause) {
  for (int i = 1; i < 10; ++i) EXPECT_EQ(Written(absl::StrCat(i))["message"], absl::StrCat(i));
  EXPECT_EQ(Written("10")["message"], "(combined from similar events): 10");
  EXPECT_EQ(Written("11")["count"], 2);
  executor_.RunFor(absl::Minutes(11));
  EXPECT_EQ(Written("12")["message"], "12");
}

TEST_F(EventsTest, CutsOffAFloodOfOneReasonOnly) {
  for (int i = 1; i <= 25; ++i) EXPECT_EQ(Written("text")["count"], i);
  EXPECT_TRUE(Written("text").is_null());
  EXPECT_EQ(Written("text", "Outcome")["count"], 1);
  executor_.RunFor(absl::Minutes(5));
  EXPECT_EQ(Written("text")["count"], 27);
}

TEST_F(EventsTest, MakesAnyTextAndNameAcceptable) {
  std::string accents;
  for (int i = 0; i < 5000; ++i) accents += "\xC3\xA9";
  EXPECT_EQ(Written(accents)["message"], accents.substr(0, kMaxEventMessageBytes - 4) + "...");
  EXPECT_EQ(Written(std::string("a\xFF\0b", 4))["message"], std::string("a\xEF\xBF\xBD\0b", 6));
  RegisterSecret("event-secret");
  EXPECT_EQ(Written("event-secret")["message"], "[redacted]");
  EXPECT_THAT(Written("x", "Why", std::string(253, 'n'))["metadata"]["name"].get<std::string>(),
              testing::MatchesRegex("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
}

TEST_F(EventsTest, WritesOfOneEventDoNotOverlap) {
  Record("text");
  Record("text");
  executor_.RunUntilIdle();
  EXPECT_EQ(sent_.size(), 1U);
  Reply(201);
  EXPECT_EQ(sent_.back().request.method, "PATCH");
}

TEST_F(EventsTest, RetriesAnUnreachableServerButNotARejection) {
  Record("unreachable");
  for (int i = 0; i < 20; ++i) {
    executor_.RunFor(absl::Seconds(10));
    if (sent_.back().done) End(absl::UnavailableError("down"));
  }
  EXPECT_EQ(sent_.size(), 12U);
  Record("rejected");
  executor_.RunUntilIdle();
  Reply(422);
  executor_.RunFor(absl::Minutes(1));
  EXPECT_EQ(sent_.size(), 13U);
}

TEST_F(EventsTest, BoundsItsQueueAndItsFlush) {
  for (size_t i = 0; i < EventSink::kMaxQueued; ++i) Record("text", "Why", absl::StrCat(i));
  EXPECT_EQ(log_.Count("queue is full"), 0);
  Record("one too many");
  Record("two too many");
  EXPECT_EQ(log_.Count("queue is full"), 1);
  const auto flushed = Capture(sink_.Flush(absl::Seconds(1)));
  EXPECT_EQ(sent_.size(), EventSink::kMaxInFlight);
  EXPECT_FALSE(flushed->has_value());
  executor_.RunFor(absl::Seconds(1));
  EXPECT_TRUE(flushed->has_value());
}

TEST_F(EventsTest, WaitsForTheWorkButNotForEver) {
  busy_ = true;
  Record("first");
  executor_.RunFor(absl::Seconds(1));
  EXPECT_EQ(sent_.size(), 0U);
  busy_ = false;
  executor_.RunFor(absl::Milliseconds(50));
  ASSERT_EQ(sent_.size(), 1U);
  Reply(200);

  busy_ = true;
  Record("second");
  executor_.RunFor(EventSink::kLongestHold - absl::Seconds(1));
  EXPECT_EQ(sent_.size(), 1U);
  executor_.RunFor(absl::Seconds(2));
  EXPECT_EQ(sent_.size(), 2U);
}

TEST_F(EventsTest, HoldsNothingBackWhenTheQueueFillsOrIsFlushed) {
  busy_ = true;
  for (size_t i = 0; i < EventSink::kMaxQueued / 2; ++i) Record("text", "Why", absl::StrCat(i));
  executor_.RunUntilIdle();
  ASSERT_EQ(sent_.size(), EventSink::kMaxInFlight);
  Reply(200);
  executor_.RunUntilIdle();
  EXPECT_EQ(sent_.size(), EventSink::kMaxInFlight);
  const auto flushed = Capture(sink_.Flush(absl::Seconds(1)));
  executor_.RunFor(absl::Milliseconds(50));
  EXPECT_EQ(sent_.size(), EventSink::kMaxInFlight + 1);
}

TEST_F(EventsTest, AFlushEndsWithTheLastWrite) {
  Record("text");
  const auto flushed = Capture(sink_.Flush(absl::Hours(1)));
  EXPECT_FALSE(flushed->has_value());
  Reply(201);
  EXPECT_TRUE(flushed->has_value());
}

TEST(LruTest, ForgetsTheLeastRecentlyUsed) {
  Lru<int> lru(2);
  lru[1] = 10;
  lru[2] = 20;
  EXPECT_EQ(lru[1], 10);
  lru[3] = 30;
  EXPECT_EQ(lru[1], 10);
  EXPECT_EQ(lru[2], 0);
}

}  // namespace
}  // namespace hawser::kube
