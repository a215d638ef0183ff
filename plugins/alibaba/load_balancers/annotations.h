// The annotations, and the fields of the cloud's resources that they set.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hawser/cloud/annotations.h"
#include "plugins/alibaba/api/fields.h"

namespace hawser::alibaba::lb {

inline constexpr char kBackendTypeAnnotation[] = "service.beta.kubernetes.io/backend-type";

// The resources that have settings. They combine as bits.
enum Target : uint16_t {
  kClb = 1 << 0,
  kClbTcp = 1 << 1,
  kClbUdp = 1 << 2,
  kClbHttp = 1 << 3,
  kClbHttps = 1 << 4,
  kNlb = 1 << 5,
  kNlbListener = 1 << 6,
  kNlbTls = 1 << 7,
  kNlbGroup = 1 << 8,
  kNlbCheck = 1 << 9,
  kAlb = 1 << 10,
  kAlbListener = 1 << 11,
  kAlbTls = 1 << 12,
  kAlbGroup = 1 << 13,
};

const cloud::AnnotationTable& AnnotationsTable();

// The fields of these targets that some annotation sets.
StringSet SettableFields(int targets);

// One Service's annotations, under either prefix. An empty value is an absent one. It notes which
// are read, so that Finish() can warn of the rest. Not thread-safe.
class Annotations {
 public:
  explicit Annotations(const pb::Service& service);
  Annotations(const Annotations&) = delete;
  Annotations& operator=(const Annotations&) = delete;

  // Without the spaces around it.
  std::string Text(const std::string& name);
  std::optional<int> Integer(const std::string& name);
  std::optional<std::string> Choice(const std::string& name);
  bool IsOn(const std::string& name) { return Choice(name) == "on"; }
  // Unset if the annotation is absent. Here an empty value is an empty list.
  std::optional<std::vector<std::string>> List(const std::string& name);
  // Entries of `least` to `most` parts with colons between them, as `form` shows.
  std::vector<std::vector<std::string>> Tuples(const std::string& name, size_t least, size_t most,
                                               absl::string_view form);
  // What the annotations ask of these targets, spelled as their API spells it.
  Fields Settings(int targets);

  cloud::AnnotationReader& reader() { return reader_; }

  // Raises the Warnings, and returns the mistakes.
  absl::Status Finish(sdk::CallContext& context);

 private:
  pb::Service service_;
  cloud::AnnotationReader reader_;
  StringSet used_;
};

}  // namespace hawser::alibaba::lb
