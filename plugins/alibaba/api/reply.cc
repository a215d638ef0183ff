#include "plugins/alibaba/api/reply.h"

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/cloud/listing_budget.h"

namespace hawser::alibaba {
namespace {

constexpr size_t kMaxFlatBytes = size_t{32} << 20;

struct FlatSize {
  size_t names = 0;
  size_t fields = 0;
};

// NOLINTNEXTLINE(misc-no-recursion): ParseJson limits the depth.
void MeasureFlat(const cloud::Json& json, size_t name_bytes, FlatSize& size) {
  constexpr size_t kIndexBytes = 4;
  size.names += name_bytes;
  ++size.fields;
  if (!json.is_structured()) return;
  for (auto each = json.begin(); each != json.end(); ++each) {
    MeasureFlat(*each, name_bytes + (json.is_object() ? each.key().size() + 1 : kIndexBytes), size);
  }
}

}  // namespace

absl::StatusOr<cloud::Json> ParseReply(absl::string_view text) {
  constexpr size_t kBytesPerField = 128;
  absl::StatusOr<cloud::Json> json = cloud::ParseJson(text);
  HAWSER_RETURN_IF_ERROR(json.status());
  FlatSize size;
  MeasureFlat(*json, 0, size);
  if (size.names + size.fields * kBytesPerField > kMaxFlatBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("JSON that takes more than ", kMaxFlatBytes >> 20, " MiB when flattened"));
  }
  HAWSER_RETURN_IF_ERROR(cloud::ListingBudget::Spend(size.names));
  return json;
}

}  // namespace hawser::alibaba
