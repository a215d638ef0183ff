#include "gtest/gtest.h"

#include "plugins/alibaba/api/config.h"
#include "plugins/alibaba/load_balancers/annotations.h"
#include "test/support/cloud/docs.h"

namespace hawser::alibaba {
namespace {

TEST(ManualTest, HasTheGeneratedTables) {
  const std::string page = "docs/providers/alibaba.md";
  EXPECT_TRUE(DocsHold(page, "config", ConfigKeys().Markdown("Global")));
  EXPECT_TRUE(DocsHold(page, "annotations", lb::AnnotationsTable().Markdown()));
}

}  // namespace
}  // namespace hawser::alibaba
