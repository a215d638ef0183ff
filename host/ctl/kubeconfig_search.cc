#include "host/ctl/kubeconfig_search.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/files.h"
#include "hawser/base/status.h"
#include "host/ctl/json.h"
#include "host/kube/config/kubeconfig.h"

namespace hawser::host::ctl {
namespace {

// A relative path starts at the file that holds it, which is forgotten once files are merged.
void AnchorPaths(Json& entry, const std::filesystem::path& folder) {
  for (const char* place : {"/cluster/certificate-authority", "/user/client-certificate",
                            "/user/client-key", "/user/tokenFile", "/user/exec/command"}) {
    const Json::json_pointer pointer(place);
    if (!entry.contains(pointer) || !entry[pointer].is_string()) continue;
    const std::string path = entry[pointer];
    const bool on_path = pointer.back() == "command" && !absl::StrContains(path, '/');
    if (!path.empty() && !on_path) entry[pointer] = (folder / path).string();
  }
}

// The first file to define a name, or the current context, wins.
absl::Status MergeKubeconfig(const std::string& given, Json& merged) {
  HAWSER_ASSIGN_OR_RETURN(const std::string path, ResolveConfigPath(given));
  HAWSER_ASSIGN_OR_RETURN(const std::string text, ReadConfigFile(path));
  const absl::StatusOr<YamlNode> tree = ParseYaml(text);
  if (!tree.ok()) return Annotate(tree.status(), path);
  const Json file = JsonFromYaml(*tree);
  if (TextAt(merged, {"current-context"}).empty()) {
    merged["current-context"] = TextAt(file, {"current-context"});
  }
  std::error_code ignored;
  for (const char* list : {"clusters", "users", "contexts"}) {
    for (Json entry : At(file, {list})) {
      const auto same = [&](const Json& other) {
        return At(other, {"name"}) == At(entry, {"name"});
      };
      if (std::any_of(merged[list].begin(), merged[list].end(), same)) continue;
      AnchorPaths(entry, std::filesystem::absolute(path, ignored).parent_path());
      merged[list].push_back(std::move(entry));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<kube::Config> FindKubeconfig(const KubeconfigSearch& search) {
  std::vector<std::string> files = {search.flag};
  std::string looked_at;
  if (search.flag.empty()) {
    files = absl::StrSplit(search.variable, ':', absl::SkipEmpty());
    if (files.empty() && !search.home.empty()) files = {search.home + "/.kube/config"};
    looked_at = absl::StrJoin(files, " or ");
    std::erase_if(files, [](const std::string& path) {
      std::error_code error;
      return !std::filesystem::exists(path, error) && !error;
    });
  }
  if (files.empty()) {
    absl::StatusOr<kube::Config> config = kube::LoadConfig("", search.master);
    if (search.context.empty() && !absl::IsNotFound(config.status())) return config;
    return absl::NotFoundError(absl::StrCat("there is no kubeconfig",
                                            looked_at.empty() ? "" : " at ", looked_at,
                                            "; give --kubeconfig, or set KUBECONFIG"));
  }
  if (files.size() == 1 && search.context.empty()) {
    return kube::LoadConfig(files.front(), search.master);
  }
  Json merged = {{"current-context", search.context}};
  for (const std::string& path : files) HAWSER_RETURN_IF_ERROR(MergeKubeconfig(path, merged));
  absl::StatusOr<kube::Config> config =
      kube::ParseKubeconfig(kube::wire::Dump(merged), "/", search.master);
  if (config.ok()) return config;
  // The merged text is one line, whose number would mislead.
  return absl::InvalidArgumentError(
      absl::StrCat("kubeconfig: ", absl::StrJoin(files, ", "), ": ",
                   absl::StripPrefix(config.status().message(), "line 1: ")));
}

}  // namespace hawser::host::ctl
