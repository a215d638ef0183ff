#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace hawser::host::ctl {

enum class Tone : uint8_t { kPlain, kStrong, kFaint, kGood, kNotice, kBad };

struct Cell {
  std::string text;
  Tone tone = Tone::kPlain;
};
using Cells = std::vector<Cell>;

// Text for people. Much of it comes from objects and plugins, so control characters are escaped:
// nothing can forge a line or drive the terminal.
class Page {
 public:
  // A `width` of zero never wraps.
  explicit Page(bool colour = false, size_t width = 0) : colour_(colour), width_(width) {}

  void Line(const Cells& cells = {});
  // An empty line, unless the page is empty or ends with one.
  void Gap();
  // `lead`, then `body` wrapped beside it.
  void Paragraph(const Cells& lead, const Cell& body);
  // Columns are as wide as their widest cell, and the last one wraps.
  void Table(const std::vector<std::string>& headings, std::vector<Cells> rows);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  bool colour_;
  size_t width_;
  std::string text_;
};

// Such as "1 Node" and "2 Nodes".
std::string Count(int64_t count, absl::string_view noun);
// The first three, then how many more there are.
std::string SomeOf(const std::vector<std::string>& names);
// Such as "45s", "12m" or "3d", from an RFC 3339 time; "-" for any other text.
std::string Age(absl::string_view since, absl::Time now);

}  // namespace hawser::host::ctl
