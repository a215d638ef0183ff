#include "hawser/http/internal/pacing.h"

#include <gtest/gtest.h>

namespace hawser::http::internal {
namespace {

constexpr absl::Time kPacingStart = absl::UnixEpoch();

TEST(PacingTest, OnlyACrowdWaitsAndOnlyForPartOfItsUsualTime) {
  Pacing pacing;
  EXPECT_EQ(pacing.RestInCrowd(100), absl::ZeroDuration());
  for (int i = 0; i < 100; ++i) pacing.Replied(kPacingStart, absl::Milliseconds(8));
  EXPECT_EQ(pacing.RestInCrowd(Pacing::kCrowd - 1), absl::ZeroDuration());
  EXPECT_NEAR(absl::ToDoubleMilliseconds(pacing.RestInCrowd(Pacing::kCrowd)), 2, 0.01);
  pacing.Replied(kPacingStart, absl::Minutes(1));
  EXPECT_EQ(pacing.RestInCrowd(Pacing::kCrowd), Pacing::kLongestCrowdRest);
}

TEST(PacingTest, AStreamIsReadAtOnceAroundAnyRequest) {
  Pacing pacing;
  const absl::Time later = kPacingStart + Pacing::kQuietAfter;
  pacing.Began(kPacingStart);
  EXPECT_EQ(pacing.RestBetweenPieces(later - absl::Milliseconds(1), 0), absl::ZeroDuration());
  EXPECT_EQ(pacing.RestBetweenPieces(later, 1), absl::ZeroDuration());
  EXPECT_EQ(pacing.RestBetweenPieces(later, 0), Pacing::kStreamRest);
  pacing.Replied(later, absl::Seconds(1));
  EXPECT_EQ(pacing.RestBetweenPieces(later, 0), absl::ZeroDuration());
}

}  // namespace
}  // namespace hawser::http::internal
