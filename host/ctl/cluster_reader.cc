#include "host/ctl/cluster_reader.h"

#include <utility>

#include "hawser/base/json_size.h"
#include "hawser/base/status.h"
#include "host/kube/client/page_trail.h"
#include "host/kube/wire/json.h"

namespace hawser::host::ctl {

absl::StatusOr<std::unique_ptr<ClusterReader>> ClusterReader::Open(const kube::Config& config,
                                                                   MainLoop& loop) {
  HAWSER_ASSIGN_OR_RETURN(auto connection, kube::Connection::Open(config, loop.executor()));
  auto reader = std::make_unique<ClusterReader>(std::move(connection), loop);
  HAWSER_RETURN_IF_ERROR(reader->Authorization().status());
  return reader;
}

absl::StatusOr<std::string> ClusterReader::Authorization() {
  return loop_.Await(connection_->credentials().Authorization());
}

absl::StatusOr<Json> ClusterReader::Do(kube::Request request) {
  request.may_be_denied = true;  // The caller says so, in its own words.
  return loop_.Await(client_.DoJson(std::move(request)));
}

absl::StatusOr<Json> ClusterReader::List(kube::Request request) {
  request.verb = kube::Verb::kList;
  request.query.emplace_back("limit", "100");
  Json items = Json::array();
  kube::PageTrail trail;
  size_t bytes = 0;
  std::string next;
  do {
    kube::Request page_request = request;
    if (!next.empty()) page_request.query.emplace_back("continue", next);
    HAWSER_ASSIGN_OR_RETURN(Json page, Do(std::move(page_request)));
    HAWSER_ASSIGN_OR_RETURN(const size_t size, MeasureJson(kube::wire::Dump(page)));
    bytes += size;
    HAWSER_RETURN_IF_ERROR(Annotate(kube::PageTrail::CheckMemory(bytes), request.Describe()));
    for (Json& item : page["items"]) items.push_back(std::move(item));
    next = TextAt(page, {"metadata", "continue"});
    HAWSER_RETURN_IF_ERROR(Annotate(trail.Follow(next), request.Describe()));
  } while (!next.empty());
  return absl::StatusOr<Json>(absl::in_place, std::move(items));
}

}  // namespace hawser::host::ctl
