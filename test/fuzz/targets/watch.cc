// What the API server sends. The bytes are read as each of a watch, a list and one object, in
// protobuf and in JSON.

#include <algorithm>
#include <array>
#include <vector>

#include "host/kube/watch/whole_object_cache.h"
#include "host/kube/wire/envelope.h"
#include "host/kube/wire/json.h"
#include "host/kube/wire/objects.h"
#include "host/kube/wire/splitters.h"
#include "test/fuzz/targets/require.h"
#include "test/fuzz/targets/targets.h"

namespace hawser::fuzz {
namespace {

namespace wire = kube::wire;

struct Items {
  // On the heap and of their exact size, so that a read past the end of one is caught.
  std::vector<std::vector<char>> found;
  bool failed = false;
};

Items Feed(wire::Splitter& splitter, absl::string_view bytes, size_t piece) {
  Items items;
  const auto keep = [&](absl::string_view item) {
    items.found.emplace_back(item.begin(), item.end());
    return absl::OkStatus();
  };
  for (size_t at = 0; at < bytes.size() && !items.failed; at += piece) {
    items.failed = !splitter.Feed(bytes.substr(at, piece), keep).ok();
  }
  return items;
}

// Whether there are items, and `read` accepts them all.
template <typename Splitter>
bool ReadItems(Splitter whole, absl::string_view bytes, bool (*read)(absl::string_view)) {
  Splitter in_pieces = whole;
  const Items items = Feed(whole, bytes, bytes.size());
  const Items again = Feed(in_pieces, bytes, 1 + bytes.size() / 7);
  Require(items.found == again.found && items.failed == again.failed,
          "it does not matter how the bytes arrive");
  bool accepted = !items.failed && !items.found.empty();
  for (const std::vector<char>& item : items.found) accepted &= read({item.data(), item.size()});
  return accepted;
}

template <typename Object>
bool DecodesAs(absl::string_view bytes) {
  Object object;
  if (!wire::Decode(bytes, object).ok()) return false;
  Require(!object.name.empty(), "an object has a name");
  return true;
}

bool ReadObject(absl::string_view bytes) {
  const std::array results = {DecodesAs<kube::Node>(bytes), DecodesAs<kube::Service>(bytes),
                              DecodesAs<kube::EndpointSlice>(bytes), DecodesAs<kube::Pod>(bytes),
                              DecodesAs<kube::PersistentVolume>(bytes)};
  return wire::DecodeResourceVersion(bytes).ok() && std::ranges::count(results, true) > 0;
}

bool ReadEnvelope(const wire::Envelope& envelope) {
  return wire::DecodeStatus(envelope).ok() || ReadObject(envelope.object);
}

bool ReadFrame(absl::string_view frame) {
  const absl::StatusOr<wire::WatchEvent> event = wire::DecodeWatchEvent(frame);
  return event.ok() && ReadEnvelope(event->envelope);
}

bool ReadLine(absl::string_view line) {
  const absl::StatusOr<nlohmann::json> event = wire::ParseObject(line);
  if (!event.ok()) return false;
  const nlohmann::json& object = wire::At(*event, {"object"});
  kube::Store<kube::WholeObject> store;
  kube::WholeObjectCache cache(store, "Node");
  const std::string text = wire::Dump(object);
  return wire::StatusFromJson(object).ok() || (cache.Put(text).ok() && cache.Erase(text).ok());
}

void RequireWholeLists(absl::string_view bytes) {
  wire::ListSplitter whole("NodeList");
  wire::ListSplitter cut("NodeList");
  const Items all = Feed(whole, bytes, bytes.size());
  if (all.failed || !whole.Finish().ok()) return;
  const size_t length = std::hash<std::string>()(std::string(bytes)) % bytes.size();
  const Items some = Feed(cut, bytes.substr(0, length), length);
  Require(!cut.Finish().ok() || some.found == all.found, "a list that is cut short is refused");
}

}  // namespace

absl::Status FuzzWatch(absl::string_view input) {
  RequireWholeLists(input);
  const absl::StatusOr<wire::Envelope> envelope = wire::DecodeEnvelope(input);
  const std::array results = {ReadItems(wire::FrameSplitter(), input, ReadFrame),
                              ReadItems(wire::LineSplitter(), input, ReadLine),
                              ReadItems(wire::ListSplitter("NodeList"), input, ReadObject),
                              envelope.ok() && ReadEnvelope(*envelope), ReadObject(input)};
  if (std::ranges::count(results, true) > 0) return absl::OkStatus();
  return absl::InvalidArgumentError("it is no watch, list or object");
}

}  // namespace hawser::fuzz
