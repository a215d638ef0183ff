#include "gtest/gtest.h"

#include "plugins/aws/load_balancers/spec/annotations.h"
#include "test/support/cloud/docs.h"

namespace hawser::aws::lb {
namespace {

TEST(ManualTest, HasTheAnnotationTable) {
  EXPECT_TRUE(
      DocsHold("docs/providers/aws-load-balancers.md", "annotations", Annotations().Markdown()));
}

}  // namespace
}  // namespace hawser::aws::lb
