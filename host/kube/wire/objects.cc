// Field numbers are those of generated.proto in k8s.io/api and k8s.io/apimachinery. They never
// change within an API version.
#include "host/kube/wire/objects.h"

#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "host/kube/model/names.h"
#include "host/kube/wire/message.h"

namespace hawser::kube::wire {
namespace {

using Entries = std::vector<StringMap::Entry>;

struct ObjectMeta {
  absl::string_view name;
  absl::string_view ns;
  absl::string_view uid;
  absl::string_view version;
  absl::Time created;
  bool deleting = false;
  Entries labels;
  Entries annotations;
  std::vector<std::string> finalizers;
};

// Text may read as fields too, which only makes the count higher.
size_t CountFields(absl::string_view bytes, int levels) {  // NOLINT(misc-no-recursion)
  size_t count = 0;
  for (FieldHeader header;
       TakeFieldHeader(bytes, header) == Scan::kOk && header.size <= bytes.size();
       bytes.remove_prefix(header.size)) {
    ++count;
    if (header.is_bytes && levels > 1)
      count += CountFields(bytes.substr(0, header.size), levels - 1);
  }
  return count;
}

// A field of two bytes can become an entry of a hundred.
absl::Status CheckFieldCount(absl::string_view bytes) {
  // Whatever fits in etcd's 1.5 MiB passes, so that nobody can stop a list by making one object.
  constexpr size_t kAlwaysRead = 1'600'000;
  constexpr size_t kMaxFields = 400'000;
  constexpr int kLevelsRead = 5;
  if (bytes.size() <= kAlwaysRead || CountFields(bytes, kLevelsRead) <= kMaxFields) {
    return absl::OkStatus();
  }
  return absl::DataLossError(absl::StrCat("an object has more than ", kMaxFields, " fields"));
}

// The cache keeps these vectors, so none has room to spare.
template <typename... Vectors>
void Shrink(Vectors&... vectors) {
  (vectors.shrink_to_fit(), ...);
}

absl::Time ReadTime(const Message& time) { return absl::FromUnixSeconds(time.Int64(1)); }

StringMap::Entry ReadEntry(const Message& entry) {
  StringMap::Entry read;
  for (const Field& field : entry) {
    if (field.number() == 1) read.first = field.bytes();
    if (field.number() == 2) read.second = field.bytes();
  }
  return read;
}

ConditionStatus ReadConditionStatus(absl::string_view text) {
  if (text == "True") return ConditionStatus::kTrue;
  return text == "False" ? ConditionStatus::kFalse : ConditionStatus::kUnknown;
}

// A Service's or a Pod's.
Condition ReadCondition(const Message& condition) {
  return {.type = condition.Text(1),
          .status = ReadConditionStatus(condition.Bytes(2)),
          .reason = condition.Text(5),
          .message = condition.Text(6)};
}

ObjectMeta ReadMeta(const Message& message) {
  ObjectMeta meta;
  meta.labels.reserve(32);
  for (const Field& field : message) {
    const uint64_t number = field.number();
    if (number == 1) meta.name = field.bytes();
    if (number == 3) meta.ns = field.bytes();
    if (number == 5) meta.uid = field.bytes();
    if (number == 6) meta.version = field.bytes();
    if (number == 8) meta.created = ReadTime(field.message());
    if (number == 9) meta.deleting = true;
    if (number == 11) meta.labels.push_back(ReadEntry(field.message()));
    if (number == 12) meta.annotations.push_back(ReadEntry(field.message()));
    if (number == 14) meta.finalizers.push_back(field.text());
  }
  return meta;
}

// Sets what every kind has, and gives the verdict on the whole object.
template <typename T>
absl::Status Identify(const ObjectMeta& meta, bool malformed, T& object) {
  if (malformed || meta.name.empty()) {
    return absl::DataLossError(
        absl::StrCat("malformed object \"", absl::CHexEscape(meta.name.substr(0, 253)), "\""));
  }
  object.name = std::string(meta.name);
  object.uid = std::string(meta.uid);
  HAWSER_ASSIGN_OR_RETURN(object.version, ParseResourceVersion(meta.version));
  return absl::OkStatus();
}

Taint ReadTaint(const Message& message) {
  Taint taint;
  for (const Field& field : message) {
    if (field.number() == 1) taint.key = field.text();
    if (field.number() == 2) taint.value = field.text();
    if (field.number() == 3) taint.effect = field.text();
    if (field.number() == 4 && !field.bytes().empty()) taint.time_added = ReadTime(field.message());
  }
  return taint;
}

void ReadNodeSpec(const Message& spec, Node& node) {
  for (const Field& field : spec) {
    if (field.number() == 3) node.provider_id = field.text();
    if (field.number() == 4) node.unschedulable = field.boolean();
    if (field.number() == 5) node.taints.push_back(ReadTaint(field.message()));
    if (field.number() == 7) node.pod_cidrs.push_back(field.text());
  }
}

void ReadNodeCondition(const Message& condition, Node& node) {
  const absl::string_view type = condition.Bytes(1);
  if (type == "Ready") node.ready = ReadConditionStatus(condition.Bytes(2));
  if (type == "NetworkUnavailable") {
    node.network_unavailable = ReadConditionStatus(condition.Bytes(2));
    node.network_unavailable_reason = condition.Text(5);
  }
}

void ReadNodeStatus(const Message& status, Node& node) {
  for (const Field& field : status) {
    if (field.number() == 4) ReadNodeCondition(field.message(), node);
    if (field.number() == 5) {
      const auto [type, address] = ReadEntry(field.message());
      node.addresses.push_back({.type = std::string(type), .address = std::string(address)});
    }
  }
}

ServicePort ReadServicePort(const Message& port) {
  const Message target = port.Child(4);
  const bool named = target.Int64(1) == 1;
  return {.name = port.Text(1),
          .protocol = port.Text(2),
          .port = port.Int32(3),
          .node_port = port.Int32(5),
          .target_port = named ? target.Text(3) : absl::StrCat(target.Int32(2)),
          .app_protocol = port.Text(6)};
}

ServiceSpec ReadServiceSpec(const Message& message) {
  ServiceSpec spec;
  for (const Field& field : message) {
    const uint64_t number = field.number();
    if (number == 1) spec.ports.push_back(ReadServicePort(field.message()));
    if (number == 4) spec.type = field.text();
    if (number == 5) spec.external_ips.push_back(field.text());
    if (number == 7) spec.session_affinity = field.text();
    if (number == 8) spec.load_balancer_ip = field.text();
    if (number == 9) spec.load_balancer_source_ranges.push_back(field.text());
    if (number == 11) spec.external_traffic_policy = field.text();
    if (number == 12) spec.health_check_node_port = field.int32();
    if (number == 14) spec.session_affinity_timeout_seconds = field.message().Child(1).Int32(1);
    if (number == 18) spec.cluster_ips.push_back(field.text());
    if (number == 19) spec.ip_families.push_back(field.text());
    if (number == 21) spec.load_balancer_class = field.text();
  }
  Shrink(spec.ports, spec.external_ips, spec.load_balancer_source_ranges, spec.cluster_ips,
         spec.ip_families);
  return spec;
}

Ingress ReadIngress(const Message& message) {
  Ingress ingress{.ip = message.Text(1), .hostname = message.Text(2), .ip_mode = message.Text(3)};
  for (const Field& field : message) {
    if (field.number() != 4) continue;
    const Message port = field.message();
    ingress.ports.push_back(
        {.port = port.Int32(1), .protocol = port.Text(2), .error = port.Text(3)});
  }
  Shrink(ingress.ports);
  return ingress;
}

void ReadServiceStatus(const Message& status, Service& service) {
  for (const Field& field : status.Child(1)) {
    if (field.number() == 1) service.ingress.push_back(ReadIngress(field.message()));
  }
  for (const Field& field : status) {
    if (field.number() == 2) service.conditions.push_back(ReadCondition(field.message()));
  }
}

void ReadEndpointConditions(const Message& conditions, EndpointSlice::Endpoint& endpoint) {
  for (const Field& field : conditions) {
    if (field.number() == 1) endpoint.ready = field.boolean();
    if (field.number() == 2) endpoint.serving = field.boolean();
    if (field.number() == 3) endpoint.terminating = field.boolean();
  }
}

EndpointSlice::Endpoint ReadEndpoint(const Message& message) {
  EndpointSlice::Endpoint endpoint;
  for (const Field& field : message) {
    const uint64_t number = field.number();
    if (number == 1 && endpoint.address.empty()) endpoint.address = field.text();
    if (number == 2) ReadEndpointConditions(field.message(), endpoint);
    if (number == 4 && field.message().Bytes(1) == "Pod") {
      endpoint.pod_name = field.message().Text(3);
    }
    if (number == 6) endpoint.node_name = field.text();
    if (number == 7) endpoint.zone = field.text();
  }
  return endpoint;
}

void ReadPodCondition(const Message& condition, Pod& pod) {
  const absl::string_view type = condition.Bytes(1);
  if (type == "ContainersReady") pod.containers_ready = condition.Bytes(2) == "True";
  for (Condition& gate : pod.readiness_gates) {
    if (gate.type == type) gate = ReadCondition(condition);
  }
}

// The members of PersistentVolumeSource that name a disk, and their field that does.
struct DiskSource {
  uint64_t number;
  const char* name;
  uint64_t id_field;
};
constexpr DiskSource kDiskSources[] = {
    {1, "gcePersistentDisk", 1}, {2, "awsElasticBlockStore", 1}, {8, "cinder", 1},
    {14, "vsphereVolume", 1},    {16, "azureDisk", 2},           {22, "csi", 2}};

void ReadVolumeSource(const Message& sources, PersistentVolume& volume) {
  for (const Field& field : sources) {
    for (const DiskSource& source : kDiskSources) {
      if (field.number() != source.number) continue;
      volume.source = source.name;
      volume.disk_id = field.message().Text(source.id_field);
      if (volume.source == "csi") volume.csi_driver = field.message().Text(1);
    }
  }
}

}  // namespace

absl::Status Decode(absl::string_view bytes, Node& node) {
  HAWSER_RETURN_IF_ERROR(CheckFieldCount(bytes));
  bool malformed = false;
  const Message message(bytes, malformed);
  ObjectMeta meta = ReadMeta(message.Child(1));
  node.created = meta.created;
  node.deleting = meta.deleting;
  node.labels = StringMap(std::move(meta.labels));
  for (const auto& [key, value] : std::exchange(meta.annotations, {})) {
    if (key == kProvidedNodeIp) node.provided_node_ip = std::string(value);
    if (key == kPodCidrClaimAnnotation) node.pod_cidr_claim = std::string(value);
  }
  ReadNodeSpec(message.Child(2), node);
  ReadNodeStatus(message.Child(3), node);
  Shrink(node.taints, node.pod_cidrs, node.addresses);
  return Identify(meta, malformed, node);
}

absl::Status Decode(absl::string_view bytes, Service& service) {
  HAWSER_RETURN_IF_ERROR(CheckFieldCount(bytes));
  bool malformed = false;
  const Message message(bytes, malformed);
  ObjectMeta meta = ReadMeta(message.Child(1));
  std::erase_if(meta.annotations, [](const StringMap::Entry& entry) {
    return entry.first == "kubectl.kubernetes.io/last-applied-configuration";
  });
  service.ns = std::string(meta.ns);
  service.deleting = meta.deleting;
  service.labels = StringMap(std::move(meta.labels));
  service.annotations = StringMap(std::move(meta.annotations));
  service.finalizers = std::move(meta.finalizers);
  service.spec = ReadServiceSpec(message.Child(2));
  ReadServiceStatus(message.Child(3), service);
  Shrink(service.finalizers, service.ingress, service.conditions);
  return Identify(meta, malformed, service);
}

absl::Status Decode(absl::string_view bytes, EndpointSlice& slice) {
  HAWSER_RETURN_IF_ERROR(CheckFieldCount(bytes));
  bool malformed = false;
  const Message message(bytes, malformed);
  const ObjectMeta meta = ReadMeta(message.Child(1));
  slice.ns = std::string(meta.ns);
  for (const auto& [key, value] : meta.labels) {
    if (key == "kubernetes.io/service-name") slice.service_name = std::string(value);
  }
  for (const Field& field : message) {
    if (field.number() == 2) slice.endpoints.push_back(ReadEndpoint(field.message()));
    if (field.number() == 3) {
      slice.ports.push_back({.name = field.message().Text(1), .port = field.message().Int32(3)});
    }
    if (field.number() == 4) slice.address_type = field.text();
  }
  Shrink(slice.endpoints, slice.ports);
  return Identify(meta, malformed, slice);
}

absl::Status Decode(absl::string_view bytes, Pod& pod) {
  HAWSER_RETURN_IF_ERROR(CheckFieldCount(bytes));
  bool malformed = false;
  const Message message(bytes, malformed);
  const ObjectMeta meta = ReadMeta(message.Child(1));
  pod.ns = std::string(meta.ns);
  for (const Field& field : message.Child(2)) {
    if (field.number() == 28) pod.readiness_gates.push_back({.type = field.message().Text(1)});
  }
  for (const Field& field : message.Child(3)) {
    if (field.number() == 2) ReadPodCondition(field.message(), pod);
  }
  Shrink(pod.readiness_gates);
  return Identify(meta, malformed, pod);
}

absl::Status Decode(absl::string_view bytes, PersistentVolume& volume) {
  HAWSER_RETURN_IF_ERROR(CheckFieldCount(bytes));
  bool malformed = false;
  const Message message(bytes, malformed);
  ObjectMeta meta = ReadMeta(message.Child(1));
  volume.deleting = meta.deleting;
  volume.labels = StringMap(std::move(meta.labels));
  for (const Field& field : message.Child(2)) {
    if (field.number() == 2) ReadVolumeSource(field.message(), volume);
    if (field.number() == 9) volume.has_node_affinity = true;
  }
  return Identify(meta, malformed, volume);
}

absl::StatusOr<ResourceVersion> ParseResourceVersion(absl::string_view text) {
  ResourceVersion version;
  if (!absl::SimpleAtoi(text, &version.value) || version.value == 0) {
    return absl::DataLossError(absl::StrCat(
        "resourceVersion \"", absl::CHexEscape(text.substr(0, 64)), "\" is not a positive number"));
  }
  return version;
}

}  // namespace hawser::kube::wire
