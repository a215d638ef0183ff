// The socket, connections, message sizes and metadata.

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "google/protobuf/unknown_field_set.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/steps/inputs.h"
#include "sdk/conformance/steps/instances.h"

namespace hawser::conformance {
namespace {

void SecondConnection(Trial& t) {
  for (int i = 0; i < 3; ++i) {
    const std::unique_ptr<Connection> other = ConnectAgain(t);
    ExpectDescribes(t, "on a second connection", {.connection = other.get()});
    ExpectDescribes(t, "on the first connection, beside a second");
  }
  ExpectDescribes(t, "on the first connection, after others have ended");
}

void StrayConnections(Trial& t) {
  std::vector<int> strays;
  for (const absl::string_view words : {"", "GET /healthz HTTP/1.1\r\n\r\n", "PRI * HTTP/2"}) {
    const absl::StatusOr<int> fd = ConnectToSocket(t.lab().options().socket);
    if (!t.Expect(fd.ok(), "another connection", fd.status().message())) break;
    strays.push_back(*fd);
    send(*fd, words.data(), words.size(), MSG_NOSIGNAL);
  }
  const std::unique_ptr<Connection> fresh = ConnectAgain(t);
  ExpectDescribes(t, "while other connections are silent or speak no HTTP/2",
                  {.connection = fresh.get()});
  for (const int fd : strays) close(fd);
  ExpectDescribes(t, "after such connections have ended");
}

void SocketMode(Trial& t) {
  struct stat info = {};
  const unsigned mode = stat(t.lab().options().socket.c_str(), &info) == 0 ? info.st_mode : 0U;
  // To connect takes the right to write.
  t.Expect((mode & 0222U) == 0220U, "a socket of mode 0660",
           absl::StrFormat("the mode %04o", mode & 0777U));
}

void LargeMessage(Trial& t) {
  // What 20,000 Nodes come to, in a field that the plugin does not know.
  pb::DescribeRequest request = t.lab().DescribeRequest();
  request.GetReflection()->MutableUnknownFields(&request)->AddLengthDelimited(9999)->assign(
      size_t{32} << 20U, 'x');
  const Sending slowly = {.timeout = t.lab().read_timeout() + kDescribeTimeout};
  t.Expect(t.Send("Describe", request.SerializeAsString(), slowly)->status.ok(),
           "a request of 32 MiB to be accepted");
}

void ExpectServedWith(Trial& t, const Metadata& metadata, absl::string_view when) {
  ExpectDescribes(t, when, {.metadata = metadata});
  if (!t.description().capabilities().instances()) return;
  const std::string request = WithInputs(t, OneLookUp(t));
  t.Expect(t.Eventually([&] {
    return t.Send("GetInstances", request, {.metadata = metadata})->status.ok();
  }),
           absl::StrCat("an answer ", when));
}

void NoMetadata(Trial& t) { ExpectServedWith(t, {}, "with no x-request-id and no traceparent"); }

void GarbledMetadata(Trial& t) {
  ExpectServedWith(t, {{"x-request-id", "%s {0} \"'"}, {"traceparent", "zz-not"}, {"x-later", "1"}},
                   "with a garbled x-request-id and traceparent");
}

}  // namespace

Cases TransportCases() {
  return {
      {"socket.second-connection", "1.1", SecondConnection},
      {"socket.stray-connections", "1.1", StrayConnections},
      {"socket.mode", "1.2", SocketMode},
      {"call.health", "1.6", ExpectServing},
      {"call.large-message", "1.7", LargeMessage},
      {"call.no-metadata", "1.8", NoMetadata},
      {"call.garbled-metadata", "1.8", GarbledMetadata},
  };
}

}  // namespace hawser::conformance
