// Keeps a target away from the machine. A program that uses this has no real HTTP client: see
// offline.cc for what is replaced when it is linked.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/http/transport.h"
#include "test/fuzz/targets/parts.h"

namespace hawser::fuzz {

// Whether a part is named "STATUS OPERATION". Its text is then headers, an empty line and a body.
bool IsReply(const Part& part);

// While it lives, the parts of an input are all that the code can see. Any path opens the part
// that is named as its last segment. The part "environment" has the variables, one on each line.
// A request gets the next reply for its operation, and the last one again and again. Nothing
// waits, nothing runs in parallel and nothing is logged.
//
// One at a time, on one thread. `parts` must outlive it.
class Offline {
 public:
  explicit Offline(const Parts& parts);
  Offline(const Offline&) = delete;
  Offline& operator=(const Offline&) = delete;
  ~Offline();

  // As open(2).
  [[nodiscard]] int Open(const std::string& path) const;
  absl::StatusOr<http::Response> Answer(const http::Request& request);
  // False once so many requests and waits have passed that the call would have timed out.
  bool TakeStep() { return ++steps_ <= kMaxSteps; }

 private:
  static constexpr int kMaxSteps = 150;

  const Parts& parts_;
  std::vector<std::string> variables_;
  std::vector<char*> environment_;
  char** const real_environment_;
  std::map<std::string, size_t> answered_;  // By operation.
  int steps_ = 0;
};

}  // namespace hawser::fuzz
