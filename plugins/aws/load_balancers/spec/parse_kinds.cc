#include "plugins/aws/load_balancers/spec/parse_kinds.h"

#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/text.h"

namespace hawser::aws::lb {
namespace {

// The name of an IAM certificate may hold a comma, but no colon.
bool IsOneArn(absl::string_view text) {
  const size_t comma = text.find(',');
  return absl::StartsWith(text, "arn:") && text.find(':', comma) == absl::string_view::npos;
}

bool Selects(const std::string& entry, const pb::ServicePort& port) {
  int number = 0;
  if (absl::c_all_of(entry, absl::ascii_isdigit) && absl::SimpleAtoi(entry, &number)) {
    return number == port.port();
  }
  return entry == port.name();
}

}  // namespace

Tls::Tls(const ParseInput& input)
    : certificate_(absl::StripAsciiWhitespace(input.reader.Text(keys::kSslCert))),
      policy_(input.reader.Text(keys::kSslPolicy)) {
  if (certificate_.empty()) {
    for (const char* key : {keys::kSslPorts, keys::kSslPolicy}) {
      input.reader.Ignore(key, absl::StrCat("it needs ", NameOf(keys::kSslCert)));
    }
    return;
  }
  const std::string list = input.reader.Text(keys::kSslPorts);
  // Entries are not trimmed: a port that has been passing TLS through must not start to end it.
  if (!list.empty() && list != "*") ports_ = absl::StrSplit(list, ',');
  for (const std::string& entry : ports_) {
    if (absl::StripAsciiWhitespace(entry) == entry) continue;
    input.notices.push_back(
        {kAnnotationIgnored,
         absl::StrCat("The entry ", QuotedExcerpt(entry), " of the annotation ",
                      NameOf(keys::kSslPorts), " selects no port: remove its spaces")});
  }
  // AWS would refuse it too, but only after a Classic ELB's plain listener is gone.
  const bool used = absl::c_any_of(input.service.ports(),
                                   [&](const auto& port) { return !CertificateFor(port).empty(); });
  if (used && !IsOneArn(certificate_)) {
    input.reader.Reject(keys::kSslCert, "must be the ARN of one ACM or IAM certificate");
  }
}

std::string Tls::CertificateFor(const pb::ServicePort& port) const {
  const bool selected = ports_.empty() || absl::c_any_of(ports_, [&](const std::string& entry) {
                          return Selects(entry, port);
                        });
  return selected && port.protocol() == "TCP" ? certificate_ : "";
}

AccessLog ParseAccessLog(Reader& reader) {
  if (!reader.Bool(keys::kAccessLogEnabled).value_or(false)) {
    // With an explicit "false", the rest is plainly kept for later.
    if (reader.Text(keys::kAccessLogEnabled).empty()) {
      for (const char* key : {keys::kAccessLogBucket, keys::kAccessLogPrefix}) {
        reader.Ignore(key, absl::StrCat("it needs ", NameOf(keys::kAccessLogEnabled)));
      }
    }
    return {};
  }
  AccessLog log{true, reader.Text(keys::kAccessLogBucket), reader.Text(keys::kAccessLogPrefix)};
  if (log.bucket.empty()) {
    reader.Reject(keys::kAccessLogEnabled, absl::StrCat("needs ", NameOf(keys::kAccessLogBucket)));
  }
  return log;
}

bool AreIds(const std::vector<std::string>& entries, absl::string_view prefix) {
  return absl::c_all_of(entries, [&](absl::string_view id) {
    return absl::ConsumePrefix(&id, prefix) && !id.empty() &&
           absl::c_all_of(id, absl::ascii_isalnum);
  });
}

bool HasHealthCheckNodePort(const pb::Service& service) {
  return service.external_traffic_policy() == "Local" && service.health_check_node_port() != 0;
}

int ParseHealthPort(Reader& reader, int otherwise) {
  if (!reader.Has(keys::kHealthPort)) return otherwise;
  const std::string text = reader.Text(keys::kHealthPort);
  int port = 0;
  if (text != "traffic-port" && (!absl::SimpleAtoi(text, &port) || port < 1 || port > 65535)) {
    reader.Reject(keys::kHealthPort, "must be traffic-port, or an integer from 1 to 65535");
  }
  return port;
}

std::string ParseHealthPath(Reader& reader, const std::string& protocol, std::string otherwise) {
  if (!absl::StartsWithIgnoreCase(protocol, "HTTP")) {
    reader.Ignore(keys::kHealthPath,
                  absl::StrCat("set ", NameOf(keys::kHealthProtocol), " to HTTP or HTTPS"));
    return "";
  }
  std::string path = reader.Text(keys::kHealthPath);
  if (path.empty()) return otherwise;
  if (path[0] != '/') reader.Reject(keys::kHealthPath, "must start with /");
  return path;
}

}  // namespace hawser::aws::lb
