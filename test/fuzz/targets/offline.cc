#include "test/fuzz/targets/offline.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#include "hawser/base/log.h"
#include "hawser/http/client.h"
#include "hawser/server/call_context.h"
#include "hawser/server/parallel.h"
#include "test/fuzz/targets/require.h"

namespace hawser::fuzz {
namespace {

Offline* current = nullptr;

// The action, in the APIs that name one; else the method and the end of the path.
std::string OperationOf(const http::Request& request) {
  for (const char* header : {"x-tc-action", "x-acs-action"}) {
    if (const auto action = http::FindHeader(request.headers, header)) return std::string(*action);
  }
  constexpr absl::string_view kAction = "Action=";
  for (const std::string* text : {&request.url, &request.body}) {
    if (const size_t at = text->find(kAction.data(), 0, kAction.size()); at != std::string::npos) {
      return text->substr(at + kAction.size(), text->find('&', at) - at - kAction.size());
    }
  }
  const std::string url = request.url.substr(0, request.url.find('?'));
  const std::vector<absl::string_view> segments = absl::StrSplit(url, '/');
  constexpr size_t kBeforePath = 3;
  const bool two = segments.size() >= kBeforePath + 2;
  return absl::StrCat(request.method, " ", two ? segments[segments.size() - 2] : "", two ? "/" : "",
                      segments.back());
}

http::Response ToResponse(const Part& reply) {
  http::Response response = {.status = std::stoi(reply.name.substr(0, 3))};
  absl::string_view rest = reply.text;
  while (!rest.empty()) {
    const absl::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    if (line.empty()) break;
    response.headers.push_back(absl::StrSplit(line, absl::MaxSplits(": ", 1)));
  }
  response.body = std::string(rest);
  return response;
}

class OfflineClient : public http::Client {
 public:
  std::unique_ptr<http::Call> Start(http::Request request, Callback done) override {
    struct Ended : http::Call {
      void Resume() override {}
    };
    done(current->Answer(request));
    return std::make_unique<Ended>();
  }
  void SetTls(http::TlsOptions /*tls*/) override {}
};

}  // namespace

bool IsReply(const Part& part) {
  return part.name.size() > 4 && part.name[3] == ' ' &&
         std::all_of(part.name.begin(), part.name.begin() + 3, absl::ascii_isdigit);
}

Offline::Offline(const Parts& parts) : parts_(parts), real_environment_(environ) {
  for (const Part& part : parts) {
    if (part.name == "environment") variables_ = absl::StrSplit(part.text, '\n', absl::SkipEmpty());
  }
  for (std::string& variable : variables_) environment_.push_back(variable.data());
  environment_.push_back(nullptr);
  environ = environment_.data();
  current = this;
  // The SDK catches a plugin's exceptions, and leaves only this trace of them.
  SetLogSinkForTest([](absl::string_view line) {
    Require(!absl::StrContains(line, "The plugin threw an exception"), "nothing throws", line);
  });
}

Offline::~Offline() {
  SetLogSinkForTest(nullptr);
  current = nullptr;
  environ = real_environment_;
}

int Offline::Open(const std::string& path) const {
  const std::string name = path.substr(path.rfind('/') + 1);
  for (const Part& part : parts_) {
    if (part.name != name) continue;
    const int fd = memfd_create("part", MFD_CLOEXEC);
    Require(pwrite(fd, part.text.data(), part.text.size(), 0) == std::ssize(part.text),
            "a file in memory can be written");
    return fd;
  }
  errno = ENOENT;
  return -1;
}

absl::StatusOr<http::Response> Offline::Answer(const http::Request& request) {
  if (!TakeStep()) return absl::CancelledError("too many requests");
  const std::string operation = OperationOf(request);
  size_t to_pass = answered_[operation]++;
  const Part* found = nullptr;
  for (const Part& part : parts_) {
    if (!IsReply(part) || absl::string_view(part.name).substr(4) != operation) continue;
    found = &part;
    if (to_pass-- == 0) break;
  }
  if (found == nullptr) return absl::UnavailableError("the input has no reply to " + operation);
  return ToResponse(*found);
}

// The linker's --wrap sends calls of open() and of CallContext::Sleep() here.
int RealOpen(const char* path, int flags, ...) asm("__real_open");
int WrappedOpen(const char* path, int flags, mode_t mode) asm("__wrap_open");
absl::Status WrappedSleep(const sdk::CallContext* context,
                          absl::Duration duration) asm("__wrap_" HAWSER_SLEEP_SYMBOL);

int WrappedOpen(const char* path, int flags, mode_t mode) {
  return current == nullptr ? RealOpen(path, flags, mode) : current->Open(path);
}

absl::Status WrappedSleep(const sdk::CallContext* /*context*/, absl::Duration /*duration*/) {
  return current->TakeStep() ? absl::OkStatus() : absl::DeadlineExceededError("too many waits");
}

}  // namespace hawser::fuzz

// These take the place of the SDK's own. If anything drew in the files that hold those, the link
// would fail.
namespace hawser {

absl::StatusOr<std::unique_ptr<http::Client>> http::Client::Create(ClientOptions /*options*/) {
  return std::make_unique<fuzz::OfflineClient>();
}

void sdk::ParallelFor(size_t count, size_t /*concurrency*/, absl::FunctionRef<void(size_t)> work) {
  for (size_t index = 0; index < count; ++index) work(index);
}

}  // namespace hawser
