#include "host/kube/watch/informer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/future.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "host/kube/client/errors.h"
#include "host/kube/client/page_trail.h"
#include "host/kube/wire/envelope.h"
#include "host/kube/wire/json.h"

namespace hawser::kube {
namespace {

constexpr int kGone = 410;
constexpr Backoff kBackoff{absl::Milliseconds(800), absl::Seconds(30)};
// A try that reaches no server costs it nothing, and a restarted one should be found soon.
constexpr absl::Duration kUnreachableDelayLimit = absl::Seconds(2);
constexpr absl::Duration kBackoffResetAfter = absl::Minutes(2);
// A resumed watch first replays what was missed, and nothing marks the end of that.
constexpr absl::Duration kCatchUp = absl::Milliseconds(500);
// After no known trouble there is rarely anything to replay, and a takeover is waiting.
constexpr absl::Duration kQuickCatchUp = absl::Milliseconds(50);
constexpr int kEmptyWatchesBeforeList = 3;

absl::Status CheckProtobuf(absl::string_view content_type) {
  if (HasMediaType(content_type, kProtobuf)) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("the reply is \"", absl::CHexEscape(content_type), "\" and not ", kProtobuf,
                   "; a proxy in front of the API server must pass protobuf through"));
}

// Whether the version that a failed watch started from is still good for another.
bool CanResume(const absl::Status& error) {
  const int code = HttpCode(error);
  return code == 429 || (code == 0 && !absl::IsDataLoss(error));
}

absl::Status WatchError(const Request& request, absl::StatusOr<wire::ApiStatus> status) {
  if (!status.ok()) return status.status();
  if (status->code == 0) status->code = 500;
  return ErrorFromStatus(request, *status);
}

}  // namespace

Informer::Informer(RestClient& client, Collection collection, std::unique_ptr<Cache> cache,
                   uint64_t seed)
    : client_(client), collection_(collection), cache_(std::move(cache)), jitter_(seed) {
  tasks_ = std::make_unique<TaskGroup>();
  tasks_->Spawn(Run(/*listed_before=*/false));
}

void Informer::Reconnect() {
  // One that is listing, backing off or has just connected hides nothing.
  if (client_.executor().Now() - watch_began_ < kCatchUp) return;
  tasks_ = std::make_unique<TaskGroup>();
  reconnecting_ = true;
  cache_->SetHealth(absl::UnavailableError("it is catching up"));
  tasks_->Spawn(Run(/*listed_before=*/true));
}

Task<> Informer::Run(bool listed_before) {
  if (listed_before) co_await Follow();
  while (true) {
    absl::Status listed = co_await List(true);
    // The pages took longer than etcd keeps its history.
    if (HttpCode(listed) == kGone) listed = co_await List(false);
    if (listed.ok()) {
      co_await Follow();
    } else {
      if (absl::IsOutOfRange(listed)) {
        // Stale first, so that nothing takes what leaves the cache for deleted.
        SetHealth(listed);
        cache_->AbandonList();
      }
      co_await BackOff(listed);
    }
  }
}

Request Informer::NewRequest(Verb verb) const {
  return {.verb = verb,
          .group = collection_.group,
          .resource = collection_.resource,
          .accept = cache_->takes_json() ? kJson : absl::StrCat(kProtobuf, ", */*")};
}

// Not a streaming list (sendInitialEvents), which fails on an etcd that cannot report progress and
// would save no memory here.
Task<absl::Status> Informer::List(bool paged) {
  cache_->BeginList();
  PageTrail trail;
  wire::ListMeta meta;
  do {
    absl::StatusOr<wire::ListMeta> page = co_await ListPage(paged, meta.next_page);
    if (!page.ok()) co_return page.status();
    meta = *std::move(page);
    HAWSER_CO_RETURN_IF_ERROR(
        Annotate(trail.Follow(meta.next_page), absl::StrCat("list ", collection_.resource)));
  } while (!meta.next_page.empty());
  version_ = meta.resource_version;
  cache_->EndList();
  co_return absl::OkStatus();
}

Task<absl::StatusOr<wire::ListMeta>> Informer::ListPage(bool paged, std::string token) {
  wire::ListSplitter splitter(absl::StrCat(collection_.kind, "List"));
  Request request = NewRequest(Verb::kList);
  if (paged) request.query.emplace_back("limit", cache_->takes_json() ? "100" : "500");
  if (!token.empty()) request.query.emplace_back("continue", std::move(token));
  request.timeout = absl::Minutes(5);
  // The server says nothing until a page is ready, and gives up after a minute.
  request.idle_timeout = absl::Seconds(65);
  if (cache_->takes_json()) co_return co_await ListJsonPage(std::move(request));
  request.on_data = [this, &splitter](absl::string_view content_type, absl::string_view bytes) {
    HAWSER_RETURN_IF_ERROR(CheckProtobuf(content_type));
    return splitter.Feed(bytes, [this](absl::string_view item) { return cache_->Put(item); });
  };
  const std::string what = request.Describe();
  const absl::StatusOr<http::Response> response = co_await client_.Do(std::move(request));
  if (!response.ok()) co_return response.status();
  absl::StatusOr<wire::ListMeta> meta = splitter.Finish();
  HAWSER_CO_RETURN_IF_ERROR(Annotate(meta.status(), what));
  co_return meta;
}

Task<absl::StatusOr<wire::ListMeta>> Informer::ListJsonPage(Request request) {
  const absl::StatusOr<nlohmann::json> page = co_await client_.DoJson(std::move(request));
  if (!page.ok()) co_return page.status();
  if (wire::TextAt(*page, {"kind"}) != absl::StrCat(collection_.kind, "List")) {
    co_return absl::DataLossError(absl::StrCat("the reply is no list of ", collection_.resource));
  }
  for (const nlohmann::json& item : wire::At(*page, {"items"})) {
    HAWSER_CO_RETURN_IF_ERROR(cache_->Put(wire::Dump(item)));
  }
  co_return wire::ListMeta{.resource_version = wire::TextAt(*page, {"metadata", "resourceVersion"}),
                           .next_page = wire::TextAt(*page, {"metadata", "continue"})};
}

Task<> Informer::Follow() {
  for (int empty_watches = 0; empty_watches < kEmptyWatchesBeforeList;) {
    const std::string from = version_;
    const absl::Time start = client_.executor().Now();
    const absl::Status ended = co_await Watch();
    if (!ended.ok()) {
      co_await BackOff(ended);
      if (!CanResume(ended)) co_return;
    } else if (version_ == from && client_.executor().Now() - start < absl::Milliseconds(900)) {
      ++empty_watches;
      co_await BackOff(absl::UnavailableError(
          absl::StrCat("watch ", collection_.resource, ": the server ended it at once")));
    } else {
      empty_watches = 0;  // Its time was up, or it fell behind in a burst: both are routine.
    }
  }
}

Task<absl::Status> Informer::Watch() {
  wire::FrameSplitter splitter;
  Request request = NewRequest(Verb::kWatch);
  request.query = {{"resourceVersion", version_}, {"allowWatchBookmarks", "true"}};
  request.LimitWatch(client_.config());
  Timer caught_up(client_.executor());
  const absl::Duration catch_up = std::exchange(reconnecting_, false) ? kQuickCatchUp : kCatchUp;
  watch_began_ = client_.executor().Now();
  wire::LineSplitter lines;
  request.on_data = [&, open = false](absl::string_view content_type,
                                      absl::string_view bytes) mutable {
    const bool first = !std::exchange(open, true);
    if (first) caught_up.Start(catch_up, [this] { SetHealth(absl::OkStatus()); });
    if (cache_->takes_json()) {
      return lines.Feed(bytes, [this](absl::string_view line) { return ApplyLine(line); });
    }
    if (first) HAWSER_RETURN_IF_ERROR(CheckProtobuf(content_type));
    return splitter.Feed(bytes, [this](absl::string_view frame) { return ApplyFrame(frame); });
  };
  const absl::StatusOr<http::Response> response = co_await client_.Do(std::move(request));
  watch_began_ = absl::InfiniteFuture();
  co_return response.status();
}

absl::Status Informer::ApplyFrame(absl::string_view frame) {
  HAWSER_ASSIGN_OR_RETURN(const wire::WatchEvent event, wire::DecodeWatchEvent(frame));
  if (event.type == "ERROR")
    return WatchError(NewRequest(Verb::kWatch), wire::DecodeStatus(event.envelope));
  const absl::string_view object = event.envelope.object;
  HAWSER_ASSIGN_OR_RETURN(const absl::string_view version, wire::DecodeResourceVersion(object));
  return Apply(event.type, event.envelope.kind, object, version);
}

absl::Status Informer::ApplyLine(absl::string_view line) {
  HAWSER_ASSIGN_OR_RETURN(const nlohmann::json event, wire::ParseObject(line));
  const std::string type = wire::TextAt(event, {"type"});
  const nlohmann::json& object = wire::At(event, {"object"});
  if (type == "ERROR") return WatchError(NewRequest(Verb::kWatch), wire::StatusFromJson(object));
  return Apply(type, wire::TextAt(object, {"kind"}), wire::Dump(object),
               wire::TextAt(object, {"metadata", "resourceVersion"}));
}

absl::Status Informer::Apply(absl::string_view type, absl::string_view kind,
                             absl::string_view object, absl::string_view version) {
  if (kind != collection_.kind) {
    return absl::DataLossError(absl::StrCat("an event is not about a ", collection_.kind));
  }
  if (type == "ADDED" || type == "MODIFIED") {
    HAWSER_RETURN_IF_ERROR(cache_->Put(object));
  } else if (type == "DELETED") {
    HAWSER_RETURN_IF_ERROR(cache_->Erase(object));
  } else if (type != "BOOKMARK") {
    return absl::DataLossError("an event has an unknown type");
  }
  version_.assign(version.data(), version.size());
  return absl::OkStatus();
}

Task<> Informer::BackOff(absl::Status error) {
  SetHealth(error);
  const absl::Time now = client_.executor().Now();
  if (now - std::exchange(last_failure_, now) > kBackoffResetAfter) failures_ = 0;
  // Tries that reached no server do not lengthen the wait for the list that follows its restart.
  const bool unreachable = http::NeverSent(error) && absl::IsUnavailable(error);
  const absl::Duration delay =
      unreachable ? std::min(kBackoff.After(++unreachable_), kUnreachableDelayLimit)
                  : kBackoff.After(++failures_);
  if (!unreachable) unreachable_ = 0;
  co_await Sleep(client_.executor(), jitter_.Between(delay, 2 * delay));
}

// Logs when the kind of trouble changes, not at every try.
void Informer::SetHealth(const absl::Status& health) {
  cache_->SetHealth(health);
  // A 410 is routine, and a refusal by RBAC has a line of its own.
  if (HttpCode(health) == kGone || IsDeniedByRbac(health)) {
    return LogVerbose(4, "Listing again", {{"err", health.message()}});
  }
  if (std::exchange(reported_, health.code()) == health.code()) return;
  if (health.ok()) {
    LogInfo("Following the cluster again", {{"resource", collection_.resource}});
  } else {
    LogWarning("Cannot follow the cluster; retrying", {{"err", health.message()}});
  }
}

}  // namespace hawser::kube
