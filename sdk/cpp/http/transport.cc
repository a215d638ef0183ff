#include "hawser/http/transport.h"

#include <chrono>
#include <future>

#include "absl/strings/cord.h"
#include "absl/strings/match.h"

namespace hawser::http {
namespace {

constexpr absl::string_view kNeverSentPayload = "hawser/http.NeverSent";
constexpr std::chrono::milliseconds kCancellationPeriod(20);

}  // namespace

std::optional<absl::string_view> FindHeader(const Headers& headers, absl::string_view name) {
  for (const auto& [key, value] : headers) {
    if (absl::EqualsIgnoreCase(key, name)) return value;
  }
  return std::nullopt;
}

absl::StatusOr<Response> Send(Transport& transport, Request request,
                              const std::function<bool()>& cancelled) {
  if (cancelled && cancelled()) return MarkNeverSent(absl::CancelledError("request cancelled"));
  std::promise<absl::StatusOr<Response>> promise;
  auto reply = promise.get_future();
  const std::unique_ptr<Call> call = transport.Start(
      std::move(request),
      [&promise](absl::StatusOr<Response> response) { promise.set_value(std::move(response)); });
  while (cancelled && reply.wait_for(kCancellationPeriod) != std::future_status::ready) {
    if (cancelled()) return absl::CancelledError("request cancelled");
  }
  return reply.get();
}

bool NeverSent(const absl::Status& error) {
  return error.GetPayload(kNeverSentPayload).has_value();
}

absl::Status MarkNeverSent(absl::Status error) {
  error.SetPayload(kNeverSentPayload, absl::Cord());
  return error;
}

}  // namespace hawser::http
