#include "plugins/aws/credentials/recipe.h"

#include <map>
#include <string>

#include "gtest/gtest.h"

#include "test/support/scoped.h"
#include "test/support/status_matchers.h"

namespace hawser::aws {
namespace {

// Choosing fetches nothing.
absl::StatusOr<Recipe> Choose(const std::string& config_file,
                              std::map<std::string, std::string> variables = {}) {
  ScopedFolder folder;
  variables.emplace("AWS_CONFIG_FILE", folder.Write("config", config_file));
  variables.emplace("AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://127.0.0.1:1");
  return ChooseRecipe(cloud::Environment(std::move(variables)));
}

TEST(RecipeTest, FollowsProfiles) {
  const std::string role = "role_arn = arn:aws:iam::1:role/a\n";
  const std::string keys = "aws_access_key_id = id\naws_secret_access_key = s\n";
  const std::pair<std::string, const char*> cases[] = {
      {"[default]\nregion = r-1\n", "the instance's role"},
      {"[other]\n" + keys, "the instance's role"},
      {"[default]\n" + keys, "profile \"default\": keys"},
      {"[default]\nsource_profile = default\n" + role + keys,
       "profile \"default\": keys, then arn:aws:iam::1:role/a"},
      {"[default]\nsource_profile = b\n" + role +
           "[profile b]\ncredential_source = Ec2InstanceMetadata\nrole_arn=arn:aws:iam::1:role/b",
       "profile \"default\": the instance's role, then arn:aws:iam::1:role/b, then "
       "arn:aws:iam::1:role/a"},
      {"[default]\nweb_identity_token_file = /t\n" + role,
       R"(profile "default": web identity "/t" as arn:aws:iam::1:role/a)"},
  };
  for (const auto& [file, description] : cases) {
    const absl::StatusOr<Recipe> recipe = Choose(file);
    ASSERT_THAT(recipe, IsOk()) << file;
    EXPECT_EQ(recipe->Describe(), description);
  }
}

TEST(RecipeTest, ReadsKeysAsPeopleSaveThem) {
  const auto recipe = Choose(
      "\xef\xbb\xbf[ default ] # mine\r\n; aws_session_token = old\r\n"
      "AWS_ACCESS_KEY_ID = \"id\"\r\n  aws_secret_access_key=a#b=  ; rotated\r\n");
  ASSERT_THAT(recipe, IsOk());
  EXPECT_EQ(recipe->keys, (Credentials{"id", "a#b="}));
}

TEST(RecipeTest, RefusesWhatCannotWork) {
  const std::string role = "role_arn = arn:aws:iam::1:role/a\n";
  EXPECT_THAT(Choose("", {{"AWS_PROFILE", "absent"}}), FailsWith("no such profile"));
  EXPECT_THAT(Choose("[default]\nsso_session = s"), FailsWith("sso_session is not supported"));
  EXPECT_THAT(Choose("[default]\ncredential_process = x"), FailsWith("not supported"));
  EXPECT_THAT(Choose("[default]\nmfa_serial = m\n" + role), FailsWith("not supported"));
  EXPECT_THAT(Choose("[default]\naws_access_key_id = id"), FailsWith("needs both"));
  EXPECT_THAT(Choose("[default]\nsource_profile=b\n[profile b]\nsource_profile=default"),
              FailsWith("circle"));
  EXPECT_THAT(Choose("", {{"AWS_WEB_IDENTITY_TOKEN_FILE", "/t"}}), FailsWith("AWS_ROLE_ARN"));
}

TEST(RecipeTest, ContainerCredentialsTravelInTheClearOnlyWithinTheMachine) {
  const auto with = [](const char* url) {
    return Choose("", {{"AWS_CONTAINER_CREDENTIALS_FULL_URI", url}});
  };
  for (const char* url : {"https://agent.test/c", "http://localhost:1/c", "http://[::1]/c"}) {
    EXPECT_THAT(with(url), IsOk()) << url;
  }
  for (const char* url :
       {"http://agent.test/c", "http://127.0.0.1.agent.test/", "ftp://localhost"}) {
    EXPECT_THAT(with(url), FailsWith("FULL_URI")) << url;
  }
  EXPECT_THAT(Choose("", {{"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "@agent.test/"}}),
              FailsWith("must start with /"));
}

}  // namespace
}  // namespace hawser::aws
