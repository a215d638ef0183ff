#include "hawser/cloud/change_plan.h"

#include <map>
#include <string>

#include "gtest/gtest.h"

#include "test/support/status_matchers.h"

namespace hawser::cloud {
namespace {

class RunPlanTest : public testing::Test {
 protected:
  Step<int>& Add(const std::string& name) { return plan_.Update("Thing", name, 0); }

  absl::Status Run(const std::map<std::string, absl::Status>& failures) {
    return RunPlan(context_, plan_, [&](const Step<int>& step) {
      tried_ += step.change.name();
      const auto found = failures.find(step.change.name());
      return found == failures.end() ? absl::OkStatus() : found->second;
    });
  }

  sdk::CallContext context_;
  Plan<int> plan_;
  std::string tried_;
};

TEST_F(RunPlanTest, AFailureHoldsBackOnlyWhatDependsOnIt) {
  Add("a").InLane("1");
  Add("b").InLane("2").After("1");
  Add("c").After("2");
  Add("d");
  EXPECT_THAT(Run({{"a", absl::UnavailableError("down")}}), FailsWith("Thing a: down"));
  EXPECT_EQ(tried_, "ad");
}

TEST_F(RunPlanTest, AnEssentialStepThatIsHeldBackEndsTheRun) {
  Add("a").InLane("1");
  Add("b").After("1").Essential();
  Add("c");
  EXPECT_FALSE(Run({{"a", absl::UnavailableError("")}}).ok());
  EXPECT_EQ(tried_, "a");
}

TEST_F(RunPlanTest, ThrottlingEndsTheRun) {
  Add("a");
  Add("b");
  EXPECT_TRUE(absl::IsResourceExhausted(Run({{"a", absl::ResourceExhaustedError("")}})));
  EXPECT_EQ(tried_, "a");
}

TEST_F(RunPlanTest, WaitingHidesNoFailure) {
  Add("a");
  const std::map<std::string, absl::Status> waits = {{"a", sdk::Pending("", absl::Seconds(1))}};
  EXPECT_TRUE(sdk::IsPending(Run(waits)));
  plan_.problem = absl::InvalidArgumentError("bad Pod");
  EXPECT_THAT(Run(waits), FailsWith("bad Pod"));
}

TEST_F(RunPlanTest, ADeniedOptionalPermissionWarnsAndFallsBack) {
  Plan<int> other;
  Add("a").NeedsOptional("things.tag").fallback = {other.Update("Thing", "f", 0)};
  Add("b");
  EXPECT_THAT(Run({{"a", absl::PermissionDeniedError("")}}), IsOk());
  EXPECT_EQ(tried_, "afb");
  const pb::Result result = context_.ToResult(absl::OkStatus());
  ASSERT_EQ(result.events_size(), 1);
  EXPECT_THAT(result.events(0).message(), testing::HasSubstr("things.tag"));
}

TEST(ChangePlanTest, StopsAtTheFirstFailureAndADryRunOnlyRecords) {
  std::string made;
  ChangePlan plan;
  for (const std::string name : {"a", "b", "c"}) {
    plan.Create("Thing", name,
                [&made, name] {
                  made += name;
                  return name == "b" ? absl::UnavailableError("down") : absl::OkStatus();
                })
        .Field("same", 1, 1)
        .Fields({{"size", "1"}}, {{"size", "2"}});
  }
  sdk::CallContext dry({.dry_run = true});
  EXPECT_THAT(plan.Apply(dry), IsOk());
  EXPECT_EQ(made, "");
  EXPECT_EQ(dry.ToResult(absl::OkStatus()).changes_size(), 3);

  sdk::CallContext real;
  EXPECT_THAT(plan.Apply(real), FailsWith("Thing b: down"));
  EXPECT_EQ(made, "ab");
  const pb::Result result = real.ToResult(absl::OkStatus());
  ASSERT_EQ(result.changes_size(), 1);
  ASSERT_EQ(result.changes(0).fields_size(), 1);
  EXPECT_EQ(result.changes(0).fields(0).ShortDebugString(), R"(field: "size" from: "1" to: "2")");
}

}  // namespace
}  // namespace hawser::cloud
