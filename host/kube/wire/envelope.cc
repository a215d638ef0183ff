#include "host/kube/wire/envelope.h"

#include "absl/strings/strip.h"

#include "hawser/base/status.h"
#include "host/kube/wire/json.h"
#include "host/kube/wire/message.h"

namespace hawser::kube::wire {

absl::StatusOr<Envelope> DecodeEnvelope(absl::string_view body) {
  bool malformed = !absl::ConsumePrefix(&body, kMagic);
  const Message message(body, malformed);
  const Envelope envelope{.kind = message.Child(1).Bytes(2), .object = message.Bytes(2)};
  const bool compressed = !message.Bytes(3).empty();
  if (malformed || compressed) return absl::DataLossError("malformed protobuf envelope");
  return envelope;
}

absl::StatusOr<WatchEvent> DecodeWatchEvent(absl::string_view frame) {
  bool malformed = false;
  const Message message(frame, malformed);
  WatchEvent event{.type = message.Bytes(1)};
  HAWSER_ASSIGN_OR_RETURN(event.envelope, DecodeEnvelope(message.Child(2).Bytes(1)));
  if (malformed) return absl::DataLossError("malformed watch event");
  return event;
}

absl::StatusOr<absl::string_view> DecodeResourceVersion(absl::string_view object) {
  bool malformed = false;
  const absl::string_view version = Message(object, malformed).Child(1).Bytes(6);
  if (malformed || version.empty()) return absl::DataLossError("an object has no resourceVersion");
  return version;
}

absl::StatusOr<ApiStatus> DecodeStatus(const Envelope& envelope) {
  bool malformed = envelope.kind != "Status";
  const Message message(envelope.object, malformed);
  const Message details = message.Child(5);
  ApiStatus status{.code = message.Int32(6),
                   .reason = message.Text(4),
                   .message = message.Text(3),
                   .name = details.Text(1),
                   .resource = details.Text(3)};
  for (const Field& field : details) {
    if (field.number() == 4) status.fields.push_back(field.message().Text(3));
  }
  if (malformed) return absl::DataLossError("not a Status");
  return status;
}

absl::StatusOr<ApiStatus> StatusFromJson(const nlohmann::json& object) {
  if (TextAt(object, {"kind"}) != "Status") return absl::DataLossError("not a Status");
  ApiStatus status{.code = static_cast<int>(IntegerAt(object, {"code"})),
                   .reason = TextAt(object, {"reason"}),
                   .message = TextAt(object, {"message"}),
                   .name = TextAt(object, {"details", "name"}),
                   .resource = TextAt(object, {"details", "kind"})};
  for (const nlohmann::json& cause : At(object, {"details", "causes"})) {
    status.fields.push_back(TextAt(cause, {"field"}));
  }
  return status;
}

}  // namespace hawser::kube::wire
