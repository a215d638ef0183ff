#include "plugins/gcp/config/link.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#include "hawser/http/url.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp {

std::optional<Link> Link::Parse(absl::string_view text, absl::string_view project) {
  std::vector<std::string> parts = absl::StrSplit(text, '/', absl::SkipEmpty());
  const auto take = [&parts] {
    if (parts.empty()) return std::string();
    std::string last = std::move(parts.back());
    parts.pop_back();
    return last;
  };
  Link link = {.project = std::string(project)};
  link.name = take();
  link.collection = take();
  link.scope = take();
  if (link.scope != "global") {
    const std::string level = take();
    if ((level != "zones" && level != "regions") || !IsName(link.scope)) return std::nullopt;
    link.scope = absl::StrCat(level, "/", link.scope);
  }
  if (!parts.empty()) {
    link.project = take();
    if (take() != "projects" || !IsProject(link.project)) return std::nullopt;
  }
  if (!IsName(link.name)) return std::nullopt;
  return link;
}

std::string Link::Place() const { return NameOf(scope); }

std::string Link::Key() const { return absl::StrCat(scope, "/", collection, "/", name); }

std::string Link::Reference() const { return absl::StrCat("projects/", project, "/", Key()); }

std::string Link::Path() const {
  std::string path = "projects/" + http::EscapeSegment(project);
  if (const size_t slash = scope.find('/'); slash != std::string::npos) {
    absl::StrAppend(&path, "/", scope.substr(0, slash + 1),
                    http::EscapeSegment(scope.substr(slash + 1)));
  } else if (!scope.empty()) {
    absl::StrAppend(&path, "/", scope);
  }
  if (!collection.empty()) absl::StrAppend(&path, "/", collection);
  if (!name.empty()) absl::StrAppend(&path, "/", http::EscapeSegment(name));
  return path;
}

std::string KeyOf(absl::string_view text) {
  const std::optional<Link> link = Link::Parse(text);
  return link.has_value() ? link->Key() : "";
}

}  // namespace hawser::gcp
