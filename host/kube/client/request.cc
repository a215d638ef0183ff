#include "host/kube/client/request.h"

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace hawser::kube {
namespace {

struct VerbNames {
  absl::string_view rbac;
  absl::string_view http;
};

const VerbNames& SpellingsOf(Verb verb) {
  static constexpr std::array<VerbNames, 7> kNames = {{{"get", "GET"},
                                                       {"list", "GET"},
                                                       {"watch", "GET"},
                                                       {"create", "POST"},
                                                       {"update", "PUT"},
                                                       {"patch", "PATCH"},
                                                       {"delete", "DELETE"}}};
  return kNames.at(static_cast<size_t>(verb));
}

// The server unescapes a path before it splits it, so escaping cannot make these safe.
bool IsSegment(absl::string_view text) {
  return text != "." && text != ".." && text.find_first_of("/%") == absl::string_view::npos;
}

}  // namespace

void Request::LimitWatch(const Config& config) {
  query.emplace_back("timeoutSeconds", absl::StrCat(absl::ToInt64Seconds(config.watch_period)));
  idle_timeout = config.watch_period + config.watch_grace;
  timeout = idle_timeout + absl::Minutes(5);
}

absl::string_view Request::verb_name() const { return SpellingsOf(verb).rbac; }
absl::string_view Request::method() const { return SpellingsOf(verb).http; }

absl::Status Request::Check() const {
  // With no name, a delete would take the whole collection.
  const bool needs_name = verb != Verb::kList && verb != Verb::kWatch && verb != Verb::kCreate;
  if ((needs_name && name.empty()) || !IsSegment(name) || !IsSegment(ns)) {
    return absl::InvalidArgumentError("not the name of an object");
  }
  return absl::OkStatus();
}

std::string Request::Target() const {
  std::string target = absl::StrCat(group.empty() ? "/api" : "/apis/", group, "/", version);
  if (!ns.empty()) absl::StrAppend(&target, "/namespaces/", http::EscapeSegment(ns));
  absl::StrAppend(&target, "/", resource);
  if (!name.empty()) absl::StrAppend(&target, "/", http::EscapeSegment(name));
  if (!subresource.empty()) absl::StrAppend(&target, "/", subresource);
  http::Query parameters = query;
  if (verb == Verb::kWatch) parameters.emplace_back("watch", "true");
  if (!parameters.empty()) absl::StrAppend(&target, "?", http::EncodeQuery(parameters));
  return target;
}

std::string Request::FullResource() const {
  return absl::StrCat(resource, subresource.empty() ? "" : "/", subresource);
}

std::string Request::Describe() const {
  std::string text = absl::StrCat(verb_name(), " ", FullResource());
  if (name.empty()) return ns.empty() ? text : absl::StrCat(text, " in ", ns);
  return absl::StrCat(text, " ", ns, ns.empty() ? "" : "/", name);
}

bool HasMediaType(absl::string_view content_type, absl::string_view media_type) {
  return absl::EqualsIgnoreCase(
      absl::StripAsciiWhitespace(content_type.substr(0, content_type.find(';'))), media_type);
}

}  // namespace hawser::kube
