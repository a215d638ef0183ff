#include "plugins/gcp/endpoint_groups/spec.h"

#include <array>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/text.h"
#include "hawser/cloud/crypto.h"
#include "hawser/cloud/json.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp::neg {

absl::StatusOr<std::map<int, std::string>> ParseGroups(const pb::Service& service,
                                                       absl::string_view cluster_id) {
  std::map<int, std::string> groups;
  const auto annotation = service.annotations().find(kAnnotation);
  if (annotation == service.annotations().end()) return groups;
  const auto refuse = [&](absl::string_view cause) {
    return absl::InvalidArgumentError(absl::StrCat("annotation ", kAnnotation, ": ",
                                                   QuotedExcerpt(annotation->second), " ", cause));
  };
  const cloud::Json json = cloud::ParseJson(annotation->second).value_or(cloud::Json());
  const cloud::JsonView ports = cloud::JsonView(json)["exposed_ports"];
  // A slip in a key must not read as a wish for no groups.
  const size_t known = json.count("exposed_ports") + json.count("ingress");
  if (!json.is_object() || json.size() != known || (ports.exists() && !ports.json().is_object())) {
    return refuse(R"(must be JSON such as {"exposed_ports": {"80": {}}})");
  }
  std::set<std::string> names;
  for (const auto& [number, settings] : ports.Members()) {
    const std::string& text = number;
    const auto port = absl::c_find_if(service.ports(), [&](const pb::ServicePort& each) {
      return absl::StrCat(each.port()) == text;
    });
    if (port == service.ports().end()) {
      return refuse(
          absl::StrCat("names the port ", QuotedExcerpt(number), ", which the Service lacks"));
    }
    std::string name = settings["name"].Text();
    if (name.empty()) name = DefaultName(cluster_id, service, port->port());
    if (!IsName(name)) return refuse(absl::StrCat("names a group that ", kNotAName));
    if (!names.insert(name).second) return refuse("gives two ports one name");
    groups[port->port()] = name;
  }
  return groups;
}

std::string DefaultName(absl::string_view cluster_id, const pb::Service& service, int port) {
  constexpr size_t kRoom = 38;
  const absl::string_view id = cluster_id.substr(0, 8);
  std::array<std::string, 3> fields = {service.namespace_(), service.name(), absl::StrCat(port)};
  const std::string hash =
      cloud::Hex(cloud::Sha256(absl::StrCat(id, ";", absl::StrJoin(fields, ";"))));
  // Each field loses its share of the excess and one more; what is left of the room goes back.
  if (const size_t total = absl::StrJoin(fields, "").size(); total > kRoom) {
    std::array<size_t, 3> lengths{};
    size_t spare = kRoom;
    for (size_t i = 0; i < fields.size(); ++i) {
      lengths[i] = fields[i].size() - fields[i].size() * (total - kRoom) / total - 1;
      spare -= lengths[i];
    }
    for (size_t i = 0; i < fields.size(); ++i) {
      fields[i] = fields[i].substr(0, lengths[i] + (i < spare ? 1 : 0));
    }
  }
  return absl::StrCat("k8s1-", id, "-", absl::StrJoin(fields, "-"), "-", hash.substr(0, 8));
}

}  // namespace hawser::gcp::neg
