#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/notification.h"
#include "gtest/gtest.h"

#include "hawser/base/secrets.h"
#include "hawser/cloud/credential_cache.h"
#include "hawser/cloud/keyed_mutex.h"
#include "hawser/cloud/paging.h"
#include "hawser/cloud/shared_cache.h"
#include "test/support/scoped.h"
#include "test/support/status_matchers.h"

namespace hawser::cloud {
namespace {

using FetchedToken = absl::StatusOr<Expiring<std::string>>;

class CredentialCacheTest : public testing::Test {
 protected:
  absl::StatusOr<std::string> After(absl::Duration wait) {
    now_ += wait;
    return cache_.Get(context_);
  }

  const sdk::CallContext context_;
  absl::Time now_ = absl::UnixEpoch();
  absl::Duration lifetime_ = absl::Hours(1);
  absl::Status failure_;
  int fetches_ = 0;
  TokenCache cache_{[this](const sdk::CallContext&) -> FetchedToken {
                      ++fetches_;
                      if (!failure_.ok()) return failure_;
                      return Expiring<std::string>{std::to_string(fetches_), now_ + lifetime_};
                    },
                    {.clock = [this] { return now_; }}};
};

TEST_F(CredentialCacheTest, RenewsEarlyButNotBeforeHalfTheLifetime) {
  EXPECT_THAT(After({}), IsOkAndHolds("1"));
  EXPECT_THAT(After(absl::Minutes(54)), IsOkAndHolds("1"));
  lifetime_ = absl::Minutes(4);
  EXPECT_THAT(After(absl::Minutes(1)), IsOkAndHolds("2"));
  EXPECT_THAT(After(absl::Minutes(1)), IsOkAndHolds("2"));
  EXPECT_THAT(After(absl::Minutes(1)), IsOkAndHolds("3"));
}

TEST_F(CredentialCacheTest, KeepsGoodOnesThroughAFailureButNotPastTheirEnd) {
  EXPECT_THAT(After({}), IsOkAndHolds("1"));
  failure_ = absl::UnavailableError("down");
  EXPECT_THAT(After(absl::Minutes(56)), IsOkAndHolds("1"));
  EXPECT_THAT(After(absl::Seconds(1)), IsOkAndHolds("1"));
  EXPECT_EQ(fetches_, 2);
  EXPECT_THAT(After(absl::Minutes(4)), FailsWith("down"));
  failure_ = absl::OkStatus();
  EXPECT_THAT(After({}), IsOkAndHolds("4"));
}

TEST_F(CredentialCacheTest, ForgetsOnlyThoseThatWereRefused) {
  EXPECT_THAT(After({}), IsOkAndHolds("1"));
  cache_.Forget("1");
  EXPECT_THAT(After({}), IsOkAndHolds("2"));
  cache_.Forget("1");
  EXPECT_THAT(After({}), IsOkAndHolds("2"));
}

TEST_F(CredentialCacheTest, AWrongClockCausesNoStorm) {
  lifetime_ = -absl::Hours(1);
  EXPECT_THAT(After({}), IsOkAndHolds("1"));
  EXPECT_THAT(After(absl::Seconds(1)), IsOkAndHolds("1"));
  EXPECT_THAT(After(absl::Minutes(1)), IsOkAndHolds("2"));
}

TEST_F(CredentialCacheTest, FollowsARotatedFile) {
  ScopedFolder folder;
  const std::string path = folder.Write("token", "\xef\xbb\xbfold-token\r\n");
  TokenCache cache(
      [&](const sdk::CallContext&) -> FetchedToken {
        ++fetches_;
        HAWSER_ASSIGN_OR_RETURN(const std::string token, ReadSecretFile(path));
        return Expiring<std::string>{token};
      },
      {.files = {path}});
  for (int i = 0; i < 2; ++i) EXPECT_THAT(cache.Get(context_), IsOkAndHolds("old-token"));
  EXPECT_EQ(fetches_, 1);
  folder.Write("token", "");
  EXPECT_THAT(cache.Get(context_), IsOkAndHolds("old-token"));
  folder.Write("token", "new-token");
  EXPECT_THAT(cache.Get(context_), IsOkAndHolds("new-token"));
  EXPECT_EQ(Redact("a new-token"), "a [redacted]");
}

TEST_F(CredentialCacheTest, OthersDoNotWaitForAnEarlyRenewal) {
  absl::Notification renewing;
  absl::Notification release;
  TokenCache cache(
      [&](const sdk::CallContext&) -> FetchedToken {
        if (++fetches_ == 2) {
          renewing.Notify();
          release.WaitForNotification();
        }
        return Expiring<std::string>{std::to_string(fetches_), now_ + lifetime_};
      },
      {.clock = [this] { return now_; }});
  EXPECT_THAT(cache.Get(context_), IsOkAndHolds("1"));
  now_ += absl::Minutes(59);
  const std::jthread renewer([&] { EXPECT_THAT(cache.Get(context_), IsOkAndHolds("2")); });
  renewing.WaitForNotification();
  EXPECT_THAT(cache.Get(context_), IsOkAndHolds("1"));
  release.Notify();
}

TEST(KeyedMutexTest, AWaitEndsWithItsCallAndOtherKeysAreFree) {
  KeyedMutex mutex;
  const sdk::CallContext context;
  {
    const auto held = mutex.Lock(context, "a");
    const sdk::CallContext brief({.deadline = MonotonicNow() + absl::Milliseconds(5)});
    EXPECT_TRUE(absl::IsDeadlineExceeded(mutex.Lock(brief, "a").status()));
    EXPECT_TRUE(mutex.Lock(context, "b").ok());
  }
  EXPECT_TRUE(mutex.Lock(context, "a").ok());
}

TEST(SharedCacheTest, KeepsValuesForTheirTimeAndNoFailure) {
  absl::Time now = absl::UnixEpoch();
  SharedValue<int> cache(absl::Minutes(1), [&] { return now; });
  const sdk::CallContext context;
  int loads = 0;
  const auto get = [&] { return **cache.Get(context, [&] { return ++loads; }); };
  EXPECT_FALSE(cache.Get(context, [] { return absl::UnavailableError("down"); }).ok());
  EXPECT_EQ(get(), 1);
  EXPECT_EQ(get(), 1);
  now += absl::Minutes(1);
  EXPECT_EQ(get(), 2);

  cache.Invalidate();
  const auto overtaken_by_a_write = [&] {
    cache.Invalidate();
    return 0;
  };
  EXPECT_EQ(**cache.Get(context, overtaken_by_a_write), 0);
  EXPECT_EQ(get(), 3);
}

TEST(SharedCacheTest, ManyCallersLoadOnce) {
  SharedValue<int> cache;
  std::atomic<int> loads = 0;
  std::vector<std::jthread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back(
        [&] { EXPECT_EQ(**cache.Get(sdk::CallContext(), [&] { return ++loads; }), 1); });
  }
}

TEST(PagingTest, FollowsTokensAndRefusesAListingWithNoEnd) {
  std::vector<std::string> asked;
  EXPECT_THAT(ForEachPage([&](const std::string& token) {
                asked.push_back(token);
                return token.size() < 2 ? token + "x" : "";
              }),
              IsOk());
  EXPECT_THAT(asked, testing::ElementsAre("", "x", "xx"));
  EXPECT_THAT(ForEachPage([](const std::string& token) { return token == "a" ? "b" : "a"; }),
              FailsWith("came twice"));
  size_t pages = 0;
  EXPECT_THAT(ForEachPage([&](const std::string&) { return std::to_string(++pages); }),
              FailsWith("more than"));
  EXPECT_EQ(pages, kMaxPages);
}

}  // namespace
}  // namespace hawser::cloud
