#include "plugins/local/state.h"

#include <algorithm>
#include <set>
#include <type_traits>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

#include "hawser/base/status.h"
#include "hawser/base/text.h"

namespace hawser::local {
namespace {

using Json = nlohmann::json;

constexpr int kStateVersion = 1;
// Shorter lists are repeated, which is easier to read.
constexpr size_t kLongList = 20;

absl::Status BadMember(absl::string_view key, absl::string_view wanted) {
  return absl::DataLossError(absl::StrCat("\"", key, "\" must be ", wanted));
}

absl::StatusOr<std::string> TextMember(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || !found->is_string()) return BadMember(key, "a string");
  return found->get<std::string>();
}

// One that may be zero may also be left out.
absl::StatusOr<int> NumberMember(const Json& object, const char* key, int low, int high) {
  const auto found = object.find(key);
  if (found == object.end() && low == 0) return 0;
  if (found == object.end() || !found->is_number_integer() || found->get<int64_t>() < low ||
      found->get<int64_t>() > high) {
    return BadMember(key, absl::StrCat("a number from ", low, " to ", high));
  }
  return found->get<int>();
}

absl::StatusOr<IpAddress> AddressMember(const Json& object) {
  HAWSER_ASSIGN_OR_RETURN(const std::string text, TextMember(object, "address"));
  return IpAddress::Parse(text);
}

template <typename Decode,
          typename Entry = typename std::invoke_result_t<Decode, const Json&>::value_type>
absl::StatusOr<std::vector<Entry>> ListMember(const Json& object, const char* key, Decode decode) {
  const auto found = object.find(key);
  if (found == object.end() || !found->is_array()) return BadMember(key, "a list");
  std::vector<Entry> entries;
  for (const Json& item : *found) {
    absl::StatusOr<Entry> entry = decode(item);
    if (!entry.ok()) return Annotate(entry.status(), absl::StrCat(key, "[", entries.size(), "]"));
    entries.push_back(*std::move(entry));
  }
  return entries;
}

absl::StatusOr<Port> DecodePort(const Json& object) {
  HAWSER_ASSIGN_OR_RETURN(const std::string protocol, TextMember(object, "protocol"));
  const bool udp = absl::EqualsIgnoreCase(protocol, "UDP");
  if (!udp && !absl::EqualsIgnoreCase(protocol, "TCP")) return BadMember("protocol", "TCP or UDP");
  HAWSER_ASSIGN_OR_RETURN(const int port, NumberMember(object, "port", 1, UINT16_MAX));
  HAWSER_ASSIGN_OR_RETURN(const int node_port, NumberMember(object, "nodePort", 1, UINT16_MAX));
  return Port{udp ? Protocol::kUdp : Protocol::kTcp, static_cast<uint16_t>(port),
              static_cast<uint16_t>(node_port)};
}

absl::StatusOr<Backend> DecodeBackend(const Json& object) {
  Backend backend;
  HAWSER_ASSIGN_OR_RETURN(backend.node, TextMember(object, "node"));
  HAWSER_ASSIGN_OR_RETURN(backend.address, AddressMember(object));
  return backend;
}

absl::StatusOr<Cidr> DecodeRange(const Json& value) {
  if (!value.is_string()) return absl::DataLossError("expected a string");
  return Cidr::Parse(value.get<std::string>());
}

using BackendsByUid = std::map<std::string, Backends>;

absl::StatusOr<Backends> BackendsMember(const Json& object, const BackendsByUid& earlier) {
  if (object.contains("sameBackendsAs")) {
    HAWSER_ASSIGN_OR_RETURN(const std::string uid, TextMember(object, "sameBackendsAs"));
    const auto found = earlier.find(uid);
    if (found == earlier.end() || object.contains("backends")) {
      return BadMember("sameBackendsAs", "the uid of an earlier entry, in place of \"backends\"");
    }
    return found->second;
  }
  HAWSER_ASSIGN_OR_RETURN(auto list, ListMember(object, "backends", &DecodeBackend));
  return Backends(std::move(list));
}

absl::StatusOr<LoadBalancer> DecodeLoadBalancer(const Json& object, BackendsByUid& earlier) {
  LoadBalancer balancer;
  HAWSER_ASSIGN_OR_RETURN(balancer.uid, TextMember(object, "uid"));
  HAWSER_ASSIGN_OR_RETURN(balancer.service, TextMember(object, "service"));
  HAWSER_ASSIGN_OR_RETURN(balancer.address, AddressMember(object));
  if (balancer.address.is_unspecified()) return BadMember("address", "one address");
  HAWSER_ASSIGN_OR_RETURN(balancer.ports, ListMember(object, "ports", &DecodePort));
  HAWSER_ASSIGN_OR_RETURN(balancer.backends, BackendsMember(object, earlier));
  earlier.emplace(balancer.uid, balancer.backends);
  if (object.contains("sourceRanges")) {
    HAWSER_ASSIGN_OR_RETURN(balancer.source_ranges,
                            ListMember(object, "sourceRanges", &DecodeRange));
  }
  HAWSER_ASSIGN_OR_RETURN(balancer.affinity_seconds,
                          NumberMember(object, "affinitySeconds", 0, INT32_MAX));
  HAWSER_ASSIGN_OR_RETURN(const int health_port,
                          NumberMember(object, "healthCheckNodePort", 0, UINT16_MAX));
  balancer.health_check_node_port = static_cast<uint16_t>(health_port);
  return balancer;
}

absl::StatusOr<std::pair<Cidr, std::string>> DecodeRoute(const Json& object) {
  HAWSER_ASSIGN_OR_RETURN(const std::string text, TextMember(object, "destination"));
  HAWSER_ASSIGN_OR_RETURN(const Cidr destination, Cidr::Parse(text));
  HAWSER_ASSIGN_OR_RETURN(std::string node, TextMember(object, "node"));
  return std::pair(destination, std::move(node));
}

absl::Status ListedTwice(absl::string_view what, absl::string_view value) {
  return absl::DataLossError(absl::StrCat(what, " ", QuotedExcerpt(value), " is listed twice"));
}

std::string JsonText(const std::string& text) { return Json(ToValidUtf8(text)).dump(); }

std::string EncodeLoadBalancer(const LoadBalancer& balancer, const LoadBalancer* same_backends) {
  std::string out =
      absl::StrCat(R"({"uid": )", JsonText(balancer.uid), R"(, "service": )",
                   JsonText(balancer.service), R"(, "address": ")", balancer.address.ToString());
  const auto comma = [&] { return out.back() == '[' ? "" : ", "; };
  out += R"(", "ports": [)";
  for (const Port& port : balancer.ports) {
    absl::StrAppend(&out, comma(), R"({"protocol": ")", ProtocolName(port.protocol),
                    R"(", "port": )", port.port, R"(, "nodePort": )", port.node_port, "}");
  }
  if (same_backends != nullptr) {
    absl::StrAppend(&out, R"(], "sameBackendsAs": )", JsonText(same_backends->uid));
  } else {
    out += R"(], "backends": [)";
    for (const Backend& backend : balancer.backends.list()) {
      absl::StrAppend(&out, comma(), R"({"node": )", JsonText(backend.node), R"(, "address": ")",
                      backend.address.ToString(), "\"}");
    }
    out += "]";
  }
  out += R"(, "sourceRanges": [)";
  for (const Cidr& range : balancer.source_ranges) {
    absl::StrAppend(&out, comma(), "\"", range.ToString(), "\"");
  }
  absl::StrAppend(&out, R"(], "affinitySeconds": )", balancer.affinity_seconds,
                  R"(, "healthCheckNodePort": )", balancer.health_check_node_port, "}");
  return out;
}

}  // namespace

absl::string_view ProtocolName(Protocol protocol) {
  return protocol == Protocol::kTcp ? "TCP" : "UDP";
}

Backends::Backends(std::vector<Backend> list) {
  std::sort(list.begin(), list.end());
  list_ = std::make_shared<const std::vector<Backend>>(std::move(list));
}

bool LoadBalancer::Allows(const IpAddress& client) const {
  return source_ranges.empty() ||
         std::any_of(source_ranges.begin(), source_ranges.end(),
                     [&](const Cidr& range) { return range.Contains(client); });
}

absl::StatusOr<State> DecodeState(absl::string_view text) {
  Json root;
  try {
    root = Json::parse(text.begin(), text.end());
  } catch (const Json::exception& error) {
    const absl::string_view what = error.what();
    return absl::DataLossError(absl::StrCat("not JSON:", what.substr(what.find(']') + 1, 300)));
  }
  HAWSER_ASSIGN_OR_RETURN(const int version, NumberMember(root, "version", 1, INT32_MAX));
  if (version != kStateVersion) {
    return absl::DataLossError(
        absl::StrCat("its version is ", version, ", and this program reads ", kStateVersion));
  }
  BackendsByUid earlier;
  const auto decode = [&](const Json& object) { return DecodeLoadBalancer(object, earlier); };
  HAWSER_ASSIGN_OR_RETURN(auto balancers, ListMember(root, "loadBalancers", decode));
  HAWSER_ASSIGN_OR_RETURN(const auto routes, ListMember(root, "routes", &DecodeRoute));
  State state;
  std::set<IpAddress> addresses;
  for (LoadBalancer& entry : balancers) {
    const auto balancer = std::make_shared<const LoadBalancer>(std::move(entry));
    if (!state.load_balancers.emplace(balancer->uid, balancer).second) {
      return ListedTwice("the uid", balancer->uid);
    }
    if (!addresses.insert(balancer->address).second) {
      return ListedTwice("the address", balancer->address.ToString());
    }
  }
  for (const auto& route : routes) {
    if (!state.routes.insert(route).second) {
      return ListedTwice("the destination", route.first.ToString());
    }
  }
  return state;
}

std::string EncodeState(const State& state) {
  std::string out = absl::StrCat("{\n  \"version\": ", kStateVersion, ",\n  \"loadBalancers\": [");
  const auto next_line = [&] { return out.back() == '[' ? "\n    " : ",\n    "; };
  std::vector<const LoadBalancer*> long_lists;
  for (const auto& [uid, balancer] : state.load_balancers) {
    const auto same = std::find_if(long_lists.begin(), long_lists.end(), [&](const auto* other) {
      return other->backends == balancer->backends;
    });
    const LoadBalancer* first = same == long_lists.end() ? nullptr : *same;
    absl::StrAppend(&out, next_line(), EncodeLoadBalancer(*balancer, first));
    if (first == nullptr && balancer->backends.list().size() >= kLongList) {
      long_lists.push_back(balancer.get());
    }
  }
  out += "\n  ],\n  \"routes\": [";
  for (const auto& [destination, node] : state.routes) {
    absl::StrAppend(&out, next_line(), R"({"destination": ")", destination.ToString(),
                    R"(", "node": )", JsonText(node), "}");
  }
  out += "\n  ]\n}\n";
  return out;
}

}  // namespace hawser::local
