#include "hawser/server/internal/ensure_batch.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/server/internal/guard.h"
#include "hawser/server/internal/outgoing.h"
#include "hawser/server/parallel.h"
#include "hawser/server/service.h"

namespace hawser::sdk::internal {
namespace {

class BatchItem final : public ClaimedService {
 public:
  BatchItem(Claims& claims, Rpc& rpc, const CallContext& call, const pb::LoadBalancerSpec& spec)
      : claims_(claims),
        rpc_(rpc),
        spec_(spec),
        span_(std::in_place, "EnsureLoadBalancer", call.trace(), SpanKind::kServer),
        context_(OptionsUnder(call, *span_, spec)) {}

  const pb::LoadBalancerSpec& spec() const override { return spec_; }
  CallContext& context() override { return context_; }
  pb::EnsureLoadBalancersResponse& response() override { return response_; }

  void Finish(const absl::Status& status) override {
    if (finished_.exchange(true)) return;
    pb::EnsureLoadBalancersResponse response = response_;
    response.set_service_uid(uid());
    *response.mutable_result() = context_.ToResult(status);
    if (claimed_) claims_.Free(context_, uid());
    rpc_.Write(OutgoingBytes(response));
    if (span_.has_value() && response.result().outcome() == pb::OUTCOME_FAILED) {
      span_->SetStatus(status);
    }
    span_.reset();
  }

  const std::string& uid() const { return spec_.service().uid(); }
  bool finished() const { return finished_; }
  void set_claimed() { claimed_ = true; }

 private:
  static CallOptions OptionsUnder(const CallContext& call, Span& span,
                                  const pb::LoadBalancerSpec& spec) {
    const std::string name = ServiceName(spec.service());
    span.SetAttribute("service", name);
    CallOptions options = call.ItemOptions({"service", name});
    options.trace = span.context();
    return options;
  }

  Claims& claims_;
  Rpc& rpc_;
  const pb::LoadBalancerSpec& spec_;
  std::optional<Span> span_;
  CallContext context_;
  pb::EnsureLoadBalancersResponse response_;
  bool claimed_ = false;
  std::atomic<bool> finished_ = false;
};

class StreamingBatch final : public ServiceBatch {
 public:
  StreamingBatch(Claims& claims, Rpc& rpc, const CallContext& call,
                 const pb::EnsureLoadBalancersRequest& request)
      : claims_(claims), call_(call) {
    for (const pb::LoadBalancerSpec& spec : request.load_balancers()) {
      BatchItem& item = items_.emplace_back(claims, rpc, call, spec);
      if (item.uid().empty()) item.Finish(absl::InvalidArgumentError("the Service has no UID"));
    }
  }

  void ForEach(absl::FunctionRef<absl::Status(ClaimedService&)> ensure) override {
    if (std::exchange(used_, true)) return;
    ParallelFor(items_.size(), kMaxWorkerThreads, [&](size_t index) {
      BatchItem& item = items_[index];
      if (item.finished()) return;
      const ScopedLogFields fields(item.context().log_fields());
      item.Finish(Guarded([&] {
        HAWSER_RETURN_IF_ERROR(claims_.Take(call_, {item.uid()}));
        item.set_claimed();
        return ensure(item);
      }));
    });
  }

  absl::StatusOr<std::vector<ClaimedService*>> ClaimAll() override {
    if (used_) return absl::InternalError("the plugin used a batch twice");
    std::vector<std::string> uids;
    for (const BatchItem& item : items_) {
      if (!item.finished()) uids.push_back(item.uid());
    }
    HAWSER_RETURN_IF_ERROR(claims_.Take(call_, uids));
    used_ = true;
    std::vector<ClaimedService*> claimed;
    for (BatchItem& item : items_) {
      if (item.finished()) continue;
      item.set_claimed();
      claimed.push_back(&item);
    }
    return claimed;
  }

  // Services that the plugin never took are not done, whatever it returned.
  void FinishTheRest(const absl::Status& status) {
    const absl::Status rest =
        status.ok() && !used_ ? absl::InternalError("the plugin skipped the Service") : status;
    for (BatchItem& item : items_) item.Finish(rest);
  }

 private:
  Claims& claims_;
  const CallContext& call_;
  std::deque<BatchItem> items_;
  bool used_ = false;
};

}  // namespace

absl::Status ServeEnsure(Plugin& plugin, Claims& claims, Rpc& rpc, CallContext& context,
                         const pb::EnsureLoadBalancersRequest& request) {
  absl::flat_hash_set<absl::string_view> uids;
  for (const pb::LoadBalancerSpec& spec : request.load_balancers()) {
    const std::string& uid = spec.service().uid();
    if (!uid.empty() && !uids.insert(uid).second) {
      return absl::InvalidArgumentError(absl::StrCat("the Service UID ", uid, " comes twice"));
    }
  }
  StreamingBatch batch(claims, rpc, context, request);
  batch.FinishTheRest(Guarded([&] { return plugin.EnsureLoadBalancers(context, request, batch); }));
  return absl::OkStatus();
}

}  // namespace hawser::sdk::internal
