#include "plugins/local/state.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace hawser::local {
namespace {

Backends NumberedBackends(int count) {
  std::vector<Backend> list;
  for (int n = 1; n <= count; ++n) {
    list.push_back({absl::StrCat("node-", n), *IpAddress::Parse(absl::StrCat("10.0.0.", n))});
  }
  return Backends(std::move(list));
}

State StateWithLists(const std::vector<int>& sizes) {
  State state;
  for (const int size : sizes) {
    const size_t n = state.load_balancers.size() + 1;
    const std::string uid = absl::StrCat("uid-", n);
    state.load_balancers[uid] = std::make_shared<const LoadBalancer>(
        LoadBalancer{.uid = uid,
                     .address = *IpAddress::Parse(absl::StrCat("127.0.0.", n)),
                     .backends = NumberedBackends(size)});
  }
  return state;
}

TEST(StateTest, ALongListIsWrittenOnceAndSharedWhenRead) {
  const State state = StateWithLists({30, 31, 30, 2, 2, 31});
  std::string text = EncodeState(state);
  const absl::StatusOr<State> read = DecodeState(text);
  ASSERT_TRUE(read.ok()) << read.status();
  for (const auto& [uid, balancer] : state.load_balancers) {
    EXPECT_EQ(*read->load_balancers.at(uid), *balancer) << uid;
  }
  EXPECT_EQ(&read->load_balancers.at("uid-1")->backends.list(),
            &read->load_balancers.at("uid-3")->backends.list());
  EXPECT_EQ(absl::StrReplaceAll({{"sameBackendsAs", ""}}, &text), 2);
}

TEST(StateTest, AReferenceToNoEarlierEntryIsAnErrorAndNoEmptyList) {
  const std::string text = absl::StrReplaceAll(EncodeState(StateWithLists({30, 30})),
                                               {{R"(As": "uid-1")", R"(As": "uid-2")"}});
  EXPECT_THAT(std::string(DecodeState(text).status().message()),
              testing::HasSubstr("loadBalancers[1]: \"sameBackendsAs\" must be"));
}

}  // namespace
}  // namespace hawser::local
