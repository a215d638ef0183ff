#include "host/election/rest_lease_lock.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

#include "hawser/base/status.h"
#include "host/kube/client/errors.h"
#include "host/kube/wire/envelope.h"
#include "host/kube/wire/json.h"
#include "host/kube/wire/objects.h"
#include "host/kube/wire/splitters.h"

namespace hawser::election {
namespace {

namespace wire = kube::wire;
using kube::Verb;
using nlohmann::json;

// The server takes exactly six digits.
std::string MicroTime(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone());
}

absl::Time TimeAt(const json& spec, const char* name) {
  absl::Time time;
  return absl::ParseTime(absl::RFC3339_full, wire::TextAt(spec, {name}), &time, nullptr)
             ? time
             : absl::UnixEpoch();
}

absl::StatusOr<Lease> ReadLease(const json& object) {
  // Any other object would read as a Lease that is free.
  if (wire::TextAt(object, {"kind"}) != "Lease") {
    return absl::DataLossError("the reply is not a Lease");
  }
  HAWSER_ASSIGN_OR_RETURN(
      const kube::ResourceVersion version,
      wire::ParseResourceVersion(wire::TextAt(object, {"metadata", "resourceVersion"})));
  const json& spec = wire::At(object, {"spec"});
  return Lease{.record = {.holder = wire::TextAt(spec, {"holderIdentity"}),
                          .duration_seconds = wire::IntegerAt(spec, {"leaseDurationSeconds"}),
                          .acquired = TimeAt(spec, "acquireTime"),
                          .renewed = TimeAt(spec, "renewTime"),
                          .transitions = wire::IntegerAt(spec, {"leaseTransitions"})},
               .handover = DecodeHandover(
                   wire::TextAt(object, {"metadata", "annotations", kHandoverAnnotation})),
               .version = version.value,
               .uid = wire::TextAt(object, {"metadata", "uid"}),
               .json = wire::Dump(object)};
}

void SetHandover(json& metadata, const Handover& handover) {
  if (handover != Handover()) {
    metadata["annotations"][kHandoverAnnotation] = EncodeHandover(handover);
  } else if (wire::At(metadata, {"annotations"}).is_object()) {
    metadata["annotations"].erase(kHandoverAnnotation);
  }
}

std::string WithRecord(json object, const Record& record) {
  json& spec = object["spec"];
  if (!spec.is_object()) spec = json::object();
  spec["holderIdentity"] = record.holder;
  spec["leaseDurationSeconds"] = record.duration_seconds;
  spec["acquireTime"] = MicroTime(record.acquired);
  spec["renewTime"] = MicroTime(record.renewed);
  spec["leaseTransitions"] = record.transitions;
  // These ask for coordinated election, which we do not take part in. client-go drops them too.
  spec.erase("preferredHolder");
  spec.erase("strategy");
  return wire::Dump(object);
}

absl::Status ReportChange(absl::string_view line, const std::function<void(Lease)>& on_change) {
  HAWSER_ASSIGN_OR_RETURN(const json event, wire::ParseObject(line));
  const std::string type = wire::TextAt(event, {"type"});
  const json& object = wire::At(event, {"object"});
  if (type == "ERROR") {
    HAWSER_ASSIGN_OR_RETURN(const wire::ApiStatus status, wire::StatusFromJson(object));
    return kube::ErrorFromStatus({}, status);
  }
  if (type != "ADDED" && type != "MODIFIED") return absl::OkStatus();
  HAWSER_ASSIGN_OR_RETURN(Lease lease, ReadLease(object));
  on_change(std::move(lease));
  return absl::OkStatus();
}

}  // namespace

RestLeaseLock::RestLeaseLock(kube::RestClient& client, const Settings& settings)
    : client_(client), settings_(settings) {}

kube::Request RestLeaseLock::NewRequest(Verb verb) const {
  return {.verb = verb,
          .group = "coordination.k8s.io",
          .resource = "leases",
          .ns = settings_.ns,
          .name = verb == Verb::kGet || verb == Verb::kUpdate ? settings_.name : "",
          .timeout = settings_.request_timeout()};
}

Task<absl::StatusOr<std::optional<Lease>>> RestLeaseLock::Get() {
  const absl::StatusOr<json> object = co_await client_.DoJson(NewRequest(Verb::kGet));
  if (absl::IsNotFound(object.status())) co_return std::optional<Lease>();
  if (!object.ok()) co_return object.status();
  absl::StatusOr<Lease> lease = ReadLease(*object);
  if (!lease.ok()) co_return lease.status();
  co_return std::optional(*std::move(lease));
}

Task<absl::StatusOr<Lease>> RestLeaseLock::Write(std::optional<Lease> base, Record record,
                                                 Handover handover) {
  json object = {{"apiVersion", "coordination.k8s.io/v1"}, {"kind", "Lease"}};
  object["metadata"] = {{"name", settings_.name}, {"namespace", settings_.ns}};
  if (base) object = json::parse(base->json, nullptr, false);
  SetHandover(object["metadata"], handover);
  kube::Request request = NewRequest(base ? Verb::kUpdate : Verb::kCreate);
  request.body = WithRecord(std::move(object), record);
  const absl::StatusOr<json> written = co_await client_.DoJson(std::move(request));
  if (!written.ok()) co_return written.status();
  co_return ReadLease(*written);
}

Task<absl::Status> RestLeaseLock::Watch(std::function<void(Lease)> on_change) {
  wire::LineSplitter splitter;
  kube::Request request = NewRequest(Verb::kWatch);
  // From "0": a quiet Lease's own version may be too old to watch from, and a watch with none
  // stalls while the server's cache lags.
  request.query = {{"fieldSelector", absl::StrCat("metadata.name=", settings_.name)},
                   {"resourceVersion", "0"}};
  request.LimitWatch(client_.config());
  request.may_be_denied = true;
  request.on_data = [&](absl::string_view /*content_type*/, absl::string_view bytes) {
    return splitter.Feed(bytes,
                         [&](absl::string_view line) { return ReportChange(line, on_change); });
  };
  const absl::StatusOr<http::Response> response = co_await client_.Do(std::move(request));
  co_return response.status();
}

}  // namespace hawser::election
