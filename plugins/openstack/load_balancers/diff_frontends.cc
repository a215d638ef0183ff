#include "plugins/openstack/load_balancers/diff_frontends.h"

#include <map>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "plugins/openstack/api/names.h"

namespace hawser::openstack::lb {
namespace {

constexpr char kForwardedFor[] = "X-Forwarded-For";

// Empty for null, and for an empty text, list or map, which Octavia uses alike.
std::string Shown(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.empty() ? "" : cloud::DumpJson(value);
}

std::string Transport(const std::string& protocol) {
  return protocol == "UDP" || protocol == "SCTP" ? protocol : "TCP";
}

bool HoldsPort(const Frontend& frontend, const PortSpec& port) {
  return frontend.listener["protocol_port"].Integer() == port.port &&
         Transport(frontend.listener["protocol"].Text()) == Transport(port.listener_protocol);
}

// "ADDRESS:PORT", by which Octavia tells members apart.
std::string MemberKey(JsonView member) {
  return absl::StrCat(Canonical(member["address"].Text()), ":",
                      member["protocol_port"].Integer().value_or(0));
}

// All of a member that is compared.
std::string MemberText(JsonView member) {
  const int64_t check = member["monitor_port"].Integer().value_or(0);
  return absl::StrCat(member["name"].Text(), " at ", MemberKey(member),
                      check == 0 ? "" : absl::StrCat(" checked on ", check));
}

// `links` tie the new part to its parent.
void PlanPart(const char* kind, const Resource& resource, Json fields, const Json& links,
              Plan& plan) {
  Plan::Step& step =
      plan.Create(kind, JsonView(fields)["name"].Text(), {Write::Verb::kCreate, resource});
  ShowFields(step, Item(), fields);
  fields.update(links);
  step.operation.fields = std::move(fields);
}

// New members go in before old ones go out.
void DiffMembersSingly(const Json& wanted, const Frontend& actual, Plan& plan) {
  const Resource members = Members(actual.pool->id());
  std::map<std::string, const Item*> unclaimed;
  for (const Item& member : actual.members) unclaimed[MemberKey(JsonView(member.json))] = &member;
  for (const Json& member : wanted) {
    const JsonView view(member);
    if (const auto found = unclaimed.extract(MemberKey(view))) {
      PlanUpdate("Member", members, *found.mapped(),
                 {{"monitor_port", view["monitor_port"].json()}}, plan);
    } else {
      PlanPart("Member", members, member, Json::object(), plan);
    }
  }
  for (const auto& [key, member] : unclaimed) {
    plan.Delete("Member", member->name().empty() ? key : member->name(),
                {Write::Verb::kDelete, members, member->id()});
  }
}

std::string LabelOf(const Item& item) { return item.name().empty() ? item.id() : item.name(); }

}  // namespace

Plan::Step& ShowFields(Plan::Step& step, const Item& before, const Json& fields) {
  for (const auto& [field, value] : JsonView(fields).Members()) {
    step.Field(field, Shown(before[field].json()), Shown(value.json()));
  }
  return step;
}

Plan::Step* PlanUpdate(const char* kind, const Resource& resource, const Item& item,
                       const Json& fields, Plan& plan) {
  Json changed;
  for (const auto& [field, value] : JsonView(fields).Members()) {
    if (Shown(item[field].json()) != Shown(value.json())) changed[field] = value.json();
  }
  if (changed.is_null()) return nullptr;
  return &ShowFields(
      plan.Update(kind, LabelOf(item), {Write::Verb::kUpdate, resource, item.id(), changed}), item,
      changed);
}

void PlanFrontendRemoval(const Frontend& frontend, Plan& plan) {
  // A pool takes its members and monitor with it, but would outlive its listener.
  if (frontend.pool.has_value()) {
    plan.Delete("Pool", LabelOf(*frontend.pool),
                {Write::Verb::kDelete, Pools(), frontend.pool->id()})
        .InterruptsTraffic();
  }
  plan.Delete("Listener", LabelOf(frontend.listener),
              {Write::Verb::kDelete, Listeners(), frontend.listener.id()})
      .InterruptsTraffic();
}

std::string FrontendDiff::PartName(const char* kind, size_t index) const {
  return Cut(absl::StrCat(kind, "_", index, "_", spec_.names.balancer));
}

// Zero if the node port itself is checked.
int FrontendDiff::MonitorPort(const PortSpec& port) const {
  const Features& features = state_.features;
  const bool http = port.protocol == "UDP" ? features.http_monitor_on_udp : features.http_monitor;
  return monitored_ && http ? spec_.health_port : 0;
}

// Those that are the same at creation and in an update.
Json FrontendDiff::ListenerSettings() const {
  Json fields = {{"connection_limit", spec_.connection_limit}};
  if (state_.features.timeouts) fields.update(Json(spec_.timeouts));
  if (state_.features.source_ranges) fields["allowed_cidrs"] = spec_.source_ranges;
  if (!spec_.tls_reference.empty()) fields["default_tls_container_ref"] = spec_.tls_reference;
  return fields;
}

Json FrontendDiff::NewListener(size_t index) const {
  Json fields = ListenerSettings();
  fields["name"] = PartName("listener", index);
  fields["protocol"] = spec_.ports[index].listener_protocol;
  fields["protocol_port"] = spec_.ports[index].port;
  if (state_.features.tags) fields["tags"] = Json::array({spec_.names.balancer});
  if (spec_.forwarded_for) fields["insert_headers"][kForwardedFor] = "true";
  return fields;
}

Json FrontendDiff::NewPool(size_t index) const {
  Json fields = {{"name", PartName("pool", index)},
                 {"protocol", spec_.ports[index].pool_protocol},
                 {"lb_algorithm", spec_.method}};
  if (spec_.affinity) fields["session_persistence"]["type"] = "SOURCE_IP";
  return fields;
}

Json FrontendDiff::NewMonitor(size_t index) const {
  const PortSpec& port = spec_.ports[index];
  Json fields = {{"name", PartName("monitor", index)},
                 {"type", port.protocol == "UDP" ? "UDP-CONNECT" : port.protocol},
                 {"delay", spec_.monitor.delay},
                 {"timeout", spec_.monitor.timeout},
                 {"max_retries", spec_.monitor.max_retries},
                 {"max_retries_down", spec_.monitor.max_retries_down}};
  if (MonitorPort(port) != 0) {
    fields.update(Json{{"type", "HTTP"},
                       {"http_method", "GET"},
                       {"url_path", "/healthz"},
                       {"expected_codes", "200"}});
  }
  return fields;
}

Json FrontendDiff::WantedMembers(const PortSpec& port, const std::vector<Item>& actual) const {
  cloud::StringSet present;
  for (const Item& member : actual) present.insert(Canonical(member["address"].Text()));
  Json members = Json::array();
  for (const Backend& backend : state_.backends) {
    if (port.node_port == 0 || (backend.undecided && !present.contains(backend.address))) continue;
    Json member = {
        {"name", backend.node}, {"address", backend.address}, {"protocol_port", port.node_port}};
    if (config_.serial) {
      member["name"] =
          Cut(absl::StrCat("member_", backend.node, "_", backend.address, "_", port.node_port));
    } else if (!state_.member_subnet_id.empty()) {
      member["subnet_id"] = state_.member_subnet_id;
    }
    if (MonitorPort(port) != 0) member["monitor_port"] = MonitorPort(port);
    members.push_back(std::move(member));
  }
  return members;
}

Json FrontendDiff::Whole() const {
  Json listeners = Json::array();
  for (size_t index = 0; index < spec_.ports.size(); ++index) {
    Json pool = NewPool(index);
    pool["members"] = WantedMembers(spec_.ports[index], {});
    if (monitored_) pool["healthmonitor"] = NewMonitor(index);
    listeners.emplace_back(NewListener(index))["default_pool"] = std::move(pool);
  }
  return listeners;
}

absl::Status FrontendDiff::CheckPortsAreFree() const {
  for (const PortSpec& port : spec_.ports) {
    for (const Frontend& frontend : state_.frontends) {
      if (!HoldsPort(frontend, port) || state_.balancer->Owns(frontend.listener)) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("port ", port.port, " of load balancer ", state_.balancer->id(),
                       " is taken by the listener ", LabelOf(frontend.listener),
                       ", which is not this Service's"));
    }
  }
  return absl::OkStatus();
}

std::vector<std::string> FrontendDiff::AddSteps(Plan& plan) const {
  std::vector<std::string> lanes;
  for (size_t index = 0; index < spec_.ports.size(); ++index) {
    plan.default_lane = lanes.emplace_back(PartName("listener", index));
    const auto found = absl::c_find_if(state_.frontends, [&](const Frontend& each) {
      return HoldsPort(each, spec_.ports[index]);
    });
    Frontend actual = found == state_.frontends.end() ? Frontend() : *found;
    DiffListener(index, actual, plan);
    DiffPool(index, actual, plan);
    // A monitor of the wrong type would find the members' new monitor port down, and the reverse.
    DropUnfitMonitor(index, actual, plan);
    DiffMembers(index, actual, plan);
    DiffMonitor(index, actual, plan);
  }
  for (const Frontend& frontend : state_.frontends) {
    const auto held = [&](const PortSpec& port) { return HoldsPort(frontend, port); };
    if (!state_.balancer->Owns(frontend.listener) || absl::c_any_of(spec_.ports, held)) continue;
    plan.default_lane = lanes.emplace_back(frontend.listener.id());
    PlanFrontendRemoval(frontend, plan);
  }
  return lanes;
}

// Those that can change `actual` leave it as it will be after their steps.
void FrontendDiff::DiffListener(size_t index, Frontend& actual, Plan& plan) const {
  Item& listener = actual.listener;
  if (listener["protocol"].Text() != spec_.ports[index].listener_protocol) {
    // The protocol cannot be changed, and the port must be free first.
    if (!listener.id().empty()) PlanFrontendRemoval(actual, plan);
    PlanPart("Listener", Listeners(), NewListener(index),
             {{"loadbalancer_id", state_.balancer.has_value() ? state_.balancer->id() : ""}}, plan);
    actual = Frontend();
    return;
  }
  if (listener["provisioning_status"].Text() == "ERROR") {
    plan.notices.push_back(
        {"LoadBalancerListenerFailed",
         absl::StrCat("Octavia has put the listener ", listener.id(), " in the state ERROR")});
  }
  cloud::StringSet ranges;
  for (const std::string& range : listener["allowed_cidrs"].Texts())
    ranges.insert(Canonical(range));
  listener.json["allowed_cidrs"] = ranges;
  Json fields = ListenerSettings();
  if (state_.features.tags && listener["tags"].Texts().empty()) {
    fields["tags"] = Json::array({spec_.names.balancer});
  }
  cloud::StringMap headers = listener["insert_headers"].TextMap();
  if ((cloud::ValueOf(headers, kForwardedFor) == "true") != spec_.forwarded_for) {
    headers.erase(kForwardedFor);
    if (spec_.forwarded_for) headers[kForwardedFor] = "true";
    fields["insert_headers"] = headers;
  }
  // In no lane: a bad certificate must not hold up the members.
  if (Plan::Step* step = PlanUpdate("Listener", Listeners(), listener, fields, plan))
    step->InLane("");
}

void FrontendDiff::DiffPool(size_t index, Frontend& actual, Plan& plan) const {
  if (!actual.pool.has_value() ||
      (*actual.pool)["protocol"].Text() != spec_.ports[index].pool_protocol) {
    if (actual.pool.has_value()) {
      plan.Delete("Pool", LabelOf(*actual.pool), {Write::Verb::kDelete, Pools(), actual.pool->id()})
          .InterruptsTraffic();
    }
    PlanPart("Pool", Pools(), NewPool(index), {{"listener_id", actual.listener.id()}}, plan);
    actual = {.listener = actual.listener, .pool = Item{{{"name", PartName("pool", index)}}}};
    return;
  }
  const Item& pool = *actual.pool;
  if (Plan::Step* step =
          PlanUpdate("Pool", Pools(), pool, {{"lb_algorithm", spec_.method}}, plan)) {
    step->InLane("").operation.refusal_warning = "LoadBalancerLbMethodUnknown";
  }
  // Persistence by cookie can only have been set by hand, and stays.
  if (pool["session_persistence"]["type"].Text() == (spec_.affinity ? "" : "SOURCE_IP")) {
    const Json persistence = spec_.affinity ? Json{{"type", "SOURCE_IP"}} : Json();
    if (Plan::Step* step =
            PlanUpdate("Pool", Pools(), pool, {{"session_persistence", persistence}}, plan)) {
      step->InLane("");
    }
  }
}

void FrontendDiff::DiffMembers(size_t index, const Frontend& actual, Plan& plan) const {
  const Json wanted = WantedMembers(spec_.ports[index], actual.members);
  if (config_.serial) return DiffMembersSingly(wanted, actual, plan);
  cloud::StringSet before;
  cloud::StringSet after;
  for (const Item& member : actual.members) before.insert(MemberText(JsonView(member.json)));
  for (const Json& member : wanted) after.insert(MemberText(JsonView(member)));
  if (before == after) return;
  plan.Update("Members", LabelOf(*actual.pool),
              {Write::Verb::kReplaceMembers, Members(actual.pool->id()), "", wanted})
      .Field("removed", cloud::FirstFew(cloud::Minus(before, after)), "")
      .Field("added", "", cloud::FirstFew(cloud::Minus(after, before)));
}

void FrontendDiff::DropUnfitMonitor(size_t index, Frontend& actual, Plan& plan) const {
  if (!actual.monitor.has_value()) return;
  const Item& monitor = *actual.monitor;
  if (monitored_ && monitor["type"].json() == NewMonitor(index)["type"]) return;
  plan.Delete("HealthMonitor", LabelOf(monitor), {Write::Verb::kDelete, Monitors(), monitor.id()});
  actual.monitor.reset();
}

void FrontendDiff::DiffMonitor(size_t index, const Frontend& actual, Plan& plan) const {
  if (!monitored_) return;
  Json wanted = NewMonitor(index);
  if (!actual.monitor.has_value()) {
    return PlanPart("HealthMonitor", Monitors(), wanted, {{"pool_id", actual.pool->id()}}, plan);
  }
  for (const char* fixed : {"type", "http_method", "url_path", "expected_codes"})
    wanted.erase(fixed);
  // When only Nodes have changed, cloud-provider-openstack names it after the load balancer.
  const std::string by_balancer =
      Cut(absl::StrCat("monitor_", index, "_", state_.balancer->item.name()));
  if (actual.monitor->name() == by_balancer) wanted.erase("name");
  PlanUpdate("HealthMonitor", Monitors(), *actual.monitor, wanted, plan);
}

}  // namespace hawser::openstack::lb
