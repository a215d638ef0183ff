#include "host/kube/events/event.h"

#include <vector>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"

#include "hawser/base/secrets.h"
#include "hawser/base/shorten.h"
#include "host/kube/client/rest_api.h"
#include "host/kube/model/timestamp.h"
#include "host/kube/wire/json.h"

namespace hawser::kube {
namespace {

constexpr size_t kMaxNameBytes = 253;

// The object's own name is a valid one, so only the length can be wrong.
std::string EventName(absl::string_view object, int64_t stamp) {
  std::string name = absl::StrCat(object, ".", absl::Hex(stamp));
  if (name.size() <= kMaxNameBytes) return name;
  name = absl::StrFormat("%016x%016x", absl::HashOf(object), stamp);
  for (const size_t dash : {8, 13, 18, 23}) name.insert(dash, "-");
  return name;
}

}  // namespace

std::string FitEventMessage(absl::string_view message) {
  std::string text = Redact(message);
  Shorten(text, kMaxEventMessageBytes);
  return text;
}

struct PendingEvent::Parts {
  std::string ns;
  std::string name;
  std::string uid;
  std::string reason;
  std::string message;

  [[nodiscard]] Request NewRequest(Verb verb) const {
    return {.verb = verb,
            .resource = "events",
            .ns = ns.empty() ? "default" : ns,
            .accept = kMetadataOnly};
  }
};

PendingEvent::PendingEvent(const ObjectRef& object, EventType type, absl::string_view reason,
                           absl::string_view message, const Correlator::Verdict& verdict,
                           absl::Time wall)
    : stamp_(verdict.stamp),
      last_seconds_(absl::ToUnixSeconds(wall)),
      count_(verdict.count),
      kind_(object.kind),
      type_(type) {
  constexpr absl::string_view kNul("\0", 1);
  text_ = absl::StrCat(object.ns, kNul, object.name, kNul, object.uid, kNul,
                       reason.substr(0, reason.find('\0')), kNul,
                       verdict.folded ? "(combined from similar events): " : "", message);
}

PendingEvent::Parts PendingEvent::Unpack() const {
  const std::vector<std::string> parts = absl::StrSplit(text_, absl::MaxSplits('\0', 4));
  return {parts[0], parts[1], parts[2], parts[3], parts[4]};
}

Request PendingEvent::CreateRequest(absl::string_view component) const {
  const Parts parts = Unpack();
  const KindNames names = NamesOf(kind_);
  Request request = parts.NewRequest(Verb::kCreate);
  // As text: building a tree for each Event would take longer than sending it.
  const auto text = [](absl::string_view value) { return wire::Dump(std::string(value)); };
  const std::string source = text(component);
  request.body = absl::StrFormat(
      R"({"apiVersion":"v1","kind":"Event","metadata":{"name":%s,"namespace":%s},)"
      R"("involvedObject":{"apiVersion":"%s","kind":"%s","namespace":%s,"name":%s,"uid":%s},)"
      R"("type":"%s","reason":%s,"message":%s,"count":%d,)"
      R"("firstTimestamp":"%s","lastTimestamp":"%s",)"
      R"("source":{"component":%s},"reportingComponent":%s})",
      text(EventName(parts.name, stamp_)), text(request.ns), names.api_version, names.kind,
      text(parts.ns), text(parts.name), text(parts.uid),
      type_ == EventType::kNormal ? "Normal" : "Warning", text(parts.reason), text(parts.message),
      count_, Timestamp(absl::FromUnixNanos(stamp_)),
      Timestamp(absl::FromUnixSeconds(last_seconds_)), source, source);
  return request;
}

Request PendingEvent::PatchRequest() const {
  const Parts parts = Unpack();
  Request request = parts.NewRequest(Verb::kPatch);
  request.name = EventName(parts.name, stamp_);
  request.body = wire::Dump({{"count", count_},
                             {"lastTimestamp", Timestamp(absl::FromUnixSeconds(last_seconds_))},
                             {"message", parts.message}});
  return request;
}

}  // namespace hawser::kube
