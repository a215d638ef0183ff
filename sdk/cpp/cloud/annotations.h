// A plugin's Service annotations, defined once: the table reads them, checks them, declares them to
// the host and documents them.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#include "hawser/cloudprovider/v1/describe.pb.h"
#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "hawser/server/call_context.h"

namespace hawser::cloud {

// The values that an annotation takes.
struct AnnotationType {
  static AnnotationType Bool();
  static AnnotationType Integer(int min, int max);
  static AnnotationType OneOf(std::vector<std::string> choices);
  // Text, a list or pairs. `description` is for people, such as "list of subnet ids".
  static AnnotationType Other(std::string description);

  std::string description;
  int min = 0;
  int max = std::numeric_limits<int>::max();
  std::vector<std::string> choices;
};

struct Annotation {
  // The key without the table's prefix. A name that holds a "/" is a whole key.
  std::string name;
  AnnotationType type;
  // For people. Empty if there is none.
  std::string default_value;
  std::string help;
};

// Immutable.
class AnnotationTable {
 public:
  AnnotationTable(std::string prefix, std::vector<Annotation> rows);

  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  [[nodiscard]] const std::vector<Annotation>& rows() const { return rows_; }
  // The whole key.
  [[nodiscard]] std::string Key(absl::string_view name) const;
  // Asking for a name that the table lacks is a bug, and ends the process.
  [[nodiscard]] const Annotation& Row(absl::string_view name) const;

  void Describe(pb::DescribeResponse& response) const;
  // A table with a line for each row.
  [[nodiscard]] std::string Markdown() const;

 private:
  std::string prefix_;
  std::vector<Annotation> rows_;
};

// Reads one Service's annotations by their names in the table. A bad value reads as an absent one
// and is remembered, so a parser runs to its end and then returns status(), with every mistake.
// Not thread-safe.
class AnnotationReader {
 public:
  // The arguments must outlive the reader.
  AnnotationReader(const AnnotationTable& table, const pb::Service& service);

  [[nodiscard]] bool Has(absl::string_view name) const;
  // As it is written; empty if absent.
  [[nodiscard]] std::string Text(absl::string_view name) const;

  // The rest ignore spaces around a value and around each entry.

  // As Go reads one: 1, t, true, 0, f, false. Empty counts as absent.
  std::optional<bool> Bool(absl::string_view name);
  // Decimal, within the row's range or the one given. Empty is a mistake.
  std::optional<int> Integer(absl::string_view name);
  std::optional<int> Integer(absl::string_view name, int min, int max);
  // One of the row's choices or of those given, in any letter case. Returns it as it is listed.
  std::optional<std::string> Choice(absl::string_view name);
  std::optional<std::string> Choice(absl::string_view name,
                                    const std::vector<std::string>& choices);
  // "a, b". Empty entries are dropped.
  [[nodiscard]] std::vector<std::string> List(absl::string_view name) const;
  // "a=1,b=,c". A value runs from the first "="; of a repeated key, the last counts.
  [[nodiscard]] std::map<std::string, std::string> Pairs(absl::string_view name) const;

  // A mistake: `annotation KEY: "VALUE" <cause>`, as with the cause "must be even".
  void Reject(absl::string_view name, absl::string_view cause);
  // A mistake elsewhere in the Service.
  void Fail(absl::string_view message);
  // If the annotation is present, a Warning: "annotation KEY has no effect: <advice>".
  void Ignore(absl::string_view name, absl::string_view advice);
  // A Warning for each key that the table lacks, if it has the prefix or is nearly a known key.
  void CheckNames();

  // InvalidArgument with all the mistakes, or OK.
  [[nodiscard]] absl::Status status() const;
  [[nodiscard]] const std::vector<pb::Event>& warnings() const { return warnings_; }
  // Hands the Warnings to `context`, and returns status().
  [[nodiscard]] absl::Status Report(sdk::CallContext& context) const;

 private:
  void Warn(absl::string_view reason, absl::string_view message);

  const AnnotationTable& table_;
  const pb::Service& service_;
  std::vector<std::string> mistakes_;
  std::vector<pb::Event> warnings_;
};

}  // namespace hawser::cloud
