#include "plugins/aws/credentials/recipe.h"

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/ip.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/http/url.h"
#include "plugins/aws/config/arn.h"
#include "plugins/aws/config/endpoints.h"
#include "plugins/aws/credentials/profiles.h"

namespace hawser::aws {
namespace {

// Credentials and the token that fetches them may travel in the clear only within the machine.
bool MayCarryCredentials(const http::Url& url) {
  if (url.scheme != "http") return url.scheme == "https";
  const absl::StatusOr<IpAddress> address = IpAddress::Parse(url.host);
  if (!address.ok()) return url.host == "localhost";
  const std::string text = address->ToString();
  return address->is_loopback() || text == "169.254.170.2" || text == "169.254.170.23" ||
         text == "fd00:ec2::23";
}

}  // namespace

std::string Recipe::Describe() const {
  std::string text = profile.empty() ? "" : absl::StrCat("profile ", Quoted(profile), ": ");
  switch (source) {
    case Source::kNone:
      return "none";
    case Source::kKeys:
      text += profile.empty() ? "keys in the environment" : "keys";
      break;
    case Source::kWebIdentity:
      absl::StrAppend(&text, "web identity ", Quoted(token_file), " as ", web_role.arn);
      break;
    case Source::kContainer:
      text += "the container endpoint";
      break;
    case Source::kInstance:
      text += "the instance's role";
      break;
  }
  for (const Role& role : roles) absl::StrAppend(&text, ", then ", role.arn);
  return text;
}

Recipe EnvironmentKeysRecipe(const cloud::Environment& environment) {
  const auto either = [&](const char* name, const char* older) {
    return environment.Get(environment.Get(name).empty() ? older : name);
  };
  const Credentials keys = {.access_key_id = either("AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"),
                            .secret_access_key = either("AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"),
                            .token = environment.Get("AWS_SESSION_TOKEN")};
  if (keys.access_key_id.empty() != keys.secret_access_key.empty()) {
    LogWarning("Ignoring AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY: only one of them is set");
  }
  if (keys.access_key_id.empty() || keys.secret_access_key.empty()) return {};
  return {.source = Recipe::Source::kKeys, .keys = keys};
}

absl::StatusOr<Recipe> ContainerRecipe(const cloud::Environment& environment) {
  const std::string relative = environment.Get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  if (!relative.empty() && !absl::StartsWith(relative, "/")) {
    return absl::InvalidArgumentError("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI must start with /");
  }
  const std::string url = relative.empty() ? environment.Get("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                                           : "http://169.254.170.2" + relative;
  if (url.empty()) return Recipe();
  const absl::StatusOr<http::Url> parsed = http::Url::Parse(url);
  if (!parsed.ok() || !MayCarryCredentials(*parsed)) {
    return absl::InvalidArgumentError(
        "AWS_CONTAINER_CREDENTIALS_FULL_URI must be an https URL, or an http one on loopback or at "
        "the address of the ECS or EKS agent");
  }
  return Recipe{.source = Recipe::Source::kContainer, .url = url};
}

Recipe InstanceRecipe(const cloud::Environment& environment) {
  const std::optional<std::string> url = MetadataUrl(environment);
  if (!url.has_value()) return {};
  return {.source = Recipe::Source::kInstance, .url = *url};
}

absl::StatusOr<Recipe> AmbientRecipe(const cloud::Environment& environment) {
  HAWSER_ASSIGN_OR_RETURN(Recipe container, ContainerRecipe(environment));
  return container.source == Recipe::Source::kNone ? InstanceRecipe(environment) : container;
}

absl::StatusOr<Recipe> ChooseRecipe(const cloud::Environment& environment) {
  if (Recipe keys = EnvironmentKeysRecipe(environment); keys.source != Recipe::Source::kNone) {
    return keys;
  }
  if (const std::string file = environment.Get("AWS_WEB_IDENTITY_TOKEN_FILE"); !file.empty()) {
    const Role role = {.arn = environment.Get("AWS_ROLE_ARN"),
                       .session_name = environment.Get("AWS_ROLE_SESSION_NAME")};
    if (!IsRoleArn(role.arn)) {
      return absl::InvalidArgumentError(
          "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN, such as "
          "arn:aws:iam::123456789012:role/name");
    }
    return Recipe{.source = Recipe::Source::kWebIdentity, .token_file = file, .web_role = role};
  }
  HAWSER_ASSIGN_OR_RETURN(Recipe profile, ProfileRecipe(environment));
  if (profile.source != Recipe::Source::kNone) return profile;
  return AmbientRecipe(environment);
}

}  // namespace hawser::aws
