#include "plugins/aws/credentials/profiles.h"

#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/files.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "plugins/aws/config/arn.h"

namespace hawser::aws {
namespace {

// By key, in lower case. A key that is absent reads as empty.
using Profile = std::map<std::string, std::string>;
using Profiles = std::map<std::string, Profile>;

constexpr size_t kMaxProfileChain = 16;

// Unlike in the cloud config, ";" and "#" start a comment only after white space.
std::string ProfileValue(absl::string_view text) {
  for (const char* comment : {" #", " ;", "\t#", "\t;"}) text = text.substr(0, text.find(comment));
  text = absl::StripAsciiWhitespace(text);
  if (text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'')) {
    text = text.substr(1, text.size() - 2);
  }
  return std::string(text);
}

// Null for a section of the config file that is no profile.
Profile* OpenSection(absl::string_view heading, bool config_file, Profiles& profiles) {
  absl::string_view name = absl::StripAsciiWhitespace(heading.substr(1, heading.find(']') - 1));
  if (config_file && !absl::ConsumePrefix(&name, "profile ") && name != "default") return nullptr;
  return &profiles[ProfileValue(name)];
}

// Lines that mean nothing here are skipped, as AWS's SDKs do: the files serve other tools too.
absl::Status ReadProfileFile(const std::string& path, bool config_file, Profiles& profiles) {
  if (path.empty()) return absl::OkStatus();
  const absl::StatusOr<std::string> text = ReadConfigFile(path);
  if (!text.ok()) return absl::IsNotFound(text.status()) ? absl::OkStatus() : text.status();
  Profile* profile = nullptr;
  for (absl::string_view line : absl::StrSplit(*text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    const size_t separator = line.find_first_of("=:");
    if (absl::StartsWith(line, "[")) {
      profile = OpenSection(line, config_file, profiles);
    } else if (profile != nullptr && separator != absl::string_view::npos) {
      const absl::string_view key = absl::StripAsciiWhitespace(line.substr(0, separator));
      (*profile)[absl::AsciiStrToLower(key)] = ProfileValue(line.substr(separator + 1));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Role> RoleOf(Profile& profile) {
  Role role = {.arn = profile["role_arn"],
               .session_name = profile["role_session_name"],
               .external_id = profile["external_id"]};
  if (!IsRoleArn(role.arn)) return absl::InvalidArgumentError("role_arn must be a role's ARN");
  const std::string& duration = profile["duration_seconds"];
  if (!duration.empty() && (!absl::SimpleAtoi(duration, &role.duration_seconds) ||
                            role.duration_seconds < 900 || role.duration_seconds > 43'200)) {
    return absl::InvalidArgumentError("duration_seconds must be an integer, 900 to 43200");
  }
  if (!profile["mfa_serial"].empty()) {
    return absl::InvalidArgumentError("mfa_serial is not supported");
  }
  return role;
}

absl::StatusOr<Recipe> NamedSource(absl::string_view name, const cloud::Environment& environment) {
  if (absl::EqualsIgnoreCase(name, "Environment")) return EnvironmentKeysRecipe(environment);
  if (absl::EqualsIgnoreCase(name, "Ec2InstanceMetadata")) return InstanceRecipe(environment);
  if (absl::EqualsIgnoreCase(name, "EcsContainer")) return ContainerRecipe(environment);
  return absl::InvalidArgumentError(
      "credential_source must be one of: Environment, Ec2InstanceMetadata, EcsContainer");
}

// What the profile itself provides, before its role is assumed.
absl::StatusOr<Recipe> OwnSource(Profile& profile, const cloud::Environment& environment) {
  const Credentials keys = {profile["aws_access_key_id"], profile["aws_secret_access_key"],
                            profile["aws_session_token"]};
  if (keys.access_key_id.empty() != keys.secret_access_key.empty()) {
    return absl::InvalidArgumentError("it needs both aws_access_key_id and aws_secret_access_key");
  }
  if (!keys.access_key_id.empty()) return Recipe{.source = Recipe::Source::kKeys, .keys = keys};
  if (!profile["credential_source"].empty()) {
    return NamedSource(profile["credential_source"], environment);
  }
  if (const std::string& file = profile["web_identity_token_file"]; !file.empty()) {
    HAWSER_ASSIGN_OR_RETURN(const Role role, RoleOf(profile));
    return Recipe{.source = Recipe::Source::kWebIdentity, .token_file = file, .web_role = role};
  }
  for (const char* key : {"sso_session", "sso_start_url", "credential_process"}) {
    if (!profile[key].empty()) {
      return absl::InvalidArgumentError(absl::StrCat(key, " is not supported"));
    }
  }
  if (profile["role_arn"].empty()) return Recipe();
  return AmbientRecipe(environment);
}

// `chain` has the profiles that led here.
absl::StatusOr<Recipe> Resolve(Profiles& profiles, const std::string& name,
                               const cloud::Environment& environment,
                               std::set<std::string>& chain) {
  if (!profiles.contains(name)) return absl::InvalidArgumentError("there is no such profile");
  if (!chain.insert(name).second || chain.size() > kMaxProfileChain) {
    return absl::InvalidArgumentError("source_profile leads in a circle");
  }
  Profile& profile = profiles[name];
  // A source profile that has keys gives those, whatever role it names for itself.
  if (chain.size() > 1 && !profile["aws_access_key_id"].empty()) {
    return OwnSource(profile, environment);
  }
  const std::string source = profile["source_profile"];
  absl::StatusOr<Recipe> recipe;
  if (source.empty() || source == name) {
    recipe = OwnSource(profile, environment);
    if (!recipe.ok() || recipe->source == Recipe::Source::kWebIdentity) return recipe;
  } else {
    recipe = Resolve(profiles, source, environment, chain);
    if (!recipe.ok()) return Annotate(recipe.status(), "source_profile " + QuotedExcerpt(source));
  }
  if (profile["role_arn"].empty() && source.empty() && profile["credential_source"].empty()) {
    return recipe;
  }
  HAWSER_ASSIGN_OR_RETURN(Role role, RoleOf(profile));
  if (recipe->source == Recipe::Source::kNone) {
    return absl::InvalidArgumentError("there are no credentials to assume role_arn with");
  }
  recipe->roles.push_back(std::move(role));
  return recipe;
}

}  // namespace

std::vector<std::string> ProfileFiles(const cloud::Environment& environment) {
  const auto path = [&](const char* variable, const char* in_home) {
    if (std::string set = environment.Get(variable); !set.empty()) return set;
    const std::string home = environment.Get("HOME");
    return home.empty() ? "" : home + in_home;
  };
  return {path("AWS_CONFIG_FILE", "/.aws/config"),
          path("AWS_SHARED_CREDENTIALS_FILE", "/.aws/credentials")};
}

absl::StatusOr<Recipe> ProfileRecipe(const cloud::Environment& environment) {
  const std::vector<std::string> files = ProfileFiles(environment);
  Profiles profiles;
  HAWSER_RETURN_IF_ERROR(ReadProfileFile(files[0], /*config_file=*/true, profiles));
  HAWSER_RETURN_IF_ERROR(ReadProfileFile(files[1], /*config_file=*/false, profiles));
  std::string name = environment.Get("AWS_PROFILE");
  if (name.empty()) name = "default";
  if (name == "default" && !profiles.contains(name)) return Recipe();
  std::set<std::string> chain;
  absl::StatusOr<Recipe> recipe = Resolve(profiles, name, environment, chain);
  if (!recipe.ok()) {
    return Annotate(recipe.status(), absl::StrCat("profile ", QuotedExcerpt(name), " in ",
                                                  Quoted(files[1]), " and ", Quoted(files[0])));
  }
  recipe->profile = name;
  return recipe;
}

}  // namespace hawser::aws
