#include "sdk/conformance/exchange.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/descriptor.h"
#include "sdk/conformance/protocol.h"

#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

using google::protobuf::Message;

constexpr int kMostEntriesShown = 5;
constexpr size_t kMostBytesShown = 3000;

std::string AsText(const std::string& method, bool is_request, const std::string& bytes) {
  const auto* service = pb::GetMetricsRequest::descriptor()->file()->service(0);
  const auto* declared = service->FindMethodByName(method);
  if (declared == nullptr) return absl::StrCat("the bytes ", QuotedExcerpt(bytes));
  const auto* type = is_request ? declared->input_type() : declared->output_type();
  const std::unique_ptr<Message> message(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
  if (message->ParseFromString(bytes)) return Brief(*message);
  return absl::StrCat("bytes that are no ", type->name(), ": ", QuotedExcerpt(bytes));
}

}  // namespace

std::string Brief(const Message& message) {
  const std::unique_ptr<Message> copy(message.New());
  copy->CopyFrom(message);
  const auto& reflection = *copy->GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(*copy, &fields);
  std::string notes;
  for (const auto* field : fields) {
    const int extra =
        field->is_repeated() ? reflection.FieldSize(*copy, field) - kMostEntriesShown : 0;
    for (int i = 0; i < extra; ++i) reflection.RemoveLast(copy.get(), field);
    if (extra > 0) absl::StrAppend(&notes, " (and ", extra, " more ", field->name(), ")");
  }
  if (const auto& unknown = reflection.GetUnknownFields(*copy); !unknown.empty()) {
    absl::StrAppend(&notes, " (and ", unknown.field_count(), " unknown fields; ",
                    message.ByteSizeLong(), " bytes in all)");
    reflection.MutableUnknownFields(copy.get())->Clear();
  }
  std::string text = copy->ShortDebugString();
  if (text.size() > kMostBytesShown) text.replace(kMostBytesShown, std::string::npos, "...");
  return absl::StrCat("{", text, "}", notes);
}

std::string Exchange::Sent() const {
  return absl::StrCat(method, " ", AsText(method, /*is_request=*/true, request));
}

std::string Exchange::Got() const {
  std::vector<std::string> parts;
  for (const std::string& response : responses) {
    if (parts.size() == kMostEntriesShown) {
      parts.push_back(absl::StrCat("and ", responses.size() - parts.size(), " more responses"));
      break;
    }
    parts.push_back(AsText(method, /*is_request=*/false, response));
  }
  if (!status.ok()) {
    parts.push_back(absl::StrCat("the status ", absl::StatusCodeToString(status.code()), " ",
                                 Quoted(status.message().substr(0, kMostBytesShown))));
  }
  return parts.empty() ? "the status OK, and no response" : absl::StrJoin(parts, "\n");
}

}  // namespace hawser::conformance
