#include "hawser/server/internal/outgoing.h"

#include <vector>

#include "google/protobuf/descriptor.h"

#include "hawser/base/secrets.h"
#include "hawser/base/shorten.h"
#include "hawser/base/text.h"
#include "hawser/server/result.h"

namespace hawser::sdk::internal {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr size_t kMaxMessageTextBytes = 8192;

// Ids, addresses and annotations are left alone: to redact one would be to give a wrong answer.
bool IsForPeople(const FieldDescriptor& field) {
  const auto* const type = field.containing_type();
  return field.name() == "message" || type == pb::Change::descriptor() ||
         type == pb::FieldChange::descriptor();
}

std::string CleanField(const FieldDescriptor& field, const std::string& text) {
  return IsForPeople(field) ? OutgoingText(text, kMaxMessageTextBytes) : ToValidUtf8(text);
}

void CleanStrings(Message& message, const FieldDescriptor& field) {
  const auto& reflection = *message.GetReflection();
  if (!field.is_repeated()) {
    reflection.SetString(&message, &field,
                         CleanField(field, reflection.GetString(message, &field)));
    return;
  }
  for (int i = 0; i < reflection.FieldSize(message, &field); ++i) {
    reflection.SetRepeatedString(
        &message, &field, i, CleanField(field, reflection.GetRepeatedString(message, &field, i)));
  }
}

void CleanMessage(Message& root) {
  std::vector<Message*> pending = {&root};
  std::vector<const FieldDescriptor*> fields;
  while (!pending.empty()) {
    Message& message = *pending.back();
    pending.pop_back();
    const auto& reflection = *message.GetReflection();
    reflection.ListFields(message, &fields);
    for (const FieldDescriptor* field : fields) {
      if (field->type() == FieldDescriptor::TYPE_STRING) CleanStrings(message, *field);
      if (field->type() != FieldDescriptor::TYPE_MESSAGE) continue;
      if (!field->is_repeated()) {
        pending.push_back(reflection.MutableMessage(&message, field));
        continue;
      }
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        pending.push_back(reflection.MutableRepeatedMessage(&message, field, i));
      }
    }
  }
}

}  // namespace

std::string OutgoingText(absl::string_view text, size_t max_bytes) {
  std::string clean = ToValidUtf8(Redact(text));
  Shorten(clean, max_bytes);
  return clean;
}

std::string OutgoingBytes(Message& message) {
  CleanMessage(message);
  return message.SerializeAsString();
}

}  // namespace hawser::sdk::internal
