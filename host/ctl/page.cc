#include "host/ctl/page.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/text.h"

namespace hawser::host::ctl {
namespace {

constexpr size_t kNarrowestColumn = 30;

size_t ShownWidth(absl::string_view text) {
  const std::string shown = EscapeControls(text);
  return std::count_if(shown.begin(), shown.end(),
                       [](char c) { return (static_cast<unsigned char>(c) & 0xC0) != 0x80; });
}

absl::string_view ColourCode(Tone tone) {
  switch (tone) {
    case Tone::kStrong:
      return "1";
    case Tone::kFaint:
      return "2";
    case Tone::kGood:
      return "32";
    case Tone::kNotice:
      return "33";
    case Tone::kBad:
      return "31";
    case Tone::kPlain:
      break;
  }
  return "";
}

}  // namespace

void Page::Line(const Cells& cells) {
  for (const Cell& cell : cells) {
    const std::string shown = EscapeControls(cell.text);
    if (colour_ && cell.tone != Tone::kPlain && !shown.empty()) {
      absl::StrAppend(&text_, "\x1b[", ColourCode(cell.tone), "m", shown, "\x1b[0m");
    } else {
      text_ += shown;
    }
  }
  while (absl::EndsWith(text_, " ")) text_.pop_back();
  text_ += '\n';
}

void Page::Gap() {
  if (!text_.empty() && !absl::EndsWith(text_, "\n\n")) text_ += '\n';
}

void Page::Paragraph(const Cells& lead, const Cell& body) {
  size_t indent = 0;
  for (const Cell& cell : lead) indent += ShownWidth(cell.text);
  const size_t room = width_ >= indent + kNarrowestColumn ? width_ - indent : SIZE_MAX;
  Cells line = lead;
  line.push_back({"", body.tone});
  for (const absl::string_view word : absl::StrSplit(body.text, ' ')) {
    std::string& text = line.back().text;
    if (!text.empty() && room != SIZE_MAX && ShownWidth(text) + 1 + ShownWidth(word) > room) {
      Line(line);
      line = {{std::string(indent, ' ')}, {std::string(word), body.tone}};
    } else {
      absl::StrAppend(&text, text.empty() ? "" : " ", word);
    }
  }
  Line(line);
}

void Page::Table(const std::vector<std::string>& headings, std::vector<Cells> rows) {
  Cells& first = *rows.emplace(rows.begin());
  for (const std::string& heading : headings) first.push_back({heading, Tone::kStrong});
  std::vector<size_t> widths(headings.size());
  for (Cells& row : rows) {
    row.resize(headings.size());
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], ShownWidth(row[i].text));
    }
  }
  for (const Cells& row : rows) {
    Cells lead;
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      lead.push_back(row[i]);
      lead.push_back({std::string(widths[i] - ShownWidth(row[i].text) + 2, ' ')});
    }
    Paragraph(lead, row.back());
  }
}

std::string Count(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string SomeOf(const std::vector<std::string>& names) {
  constexpr size_t kNamed = 3;
  if (names.size() <= kNamed) return absl::StrJoin(names, ", ");
  return absl::StrCat(absl::StrJoin(names.begin(), names.begin() + kNamed, ", "), " and ",
                      names.size() - kNamed, " more");
}

std::string Age(absl::string_view since, absl::Time now) {
  absl::Time then;
  if (!absl::ParseTime(absl::RFC3339_full, since, &then, nullptr)) return "-";
  const absl::Duration age = std::max(now - then, absl::ZeroDuration());
  if (age < absl::Minutes(2)) return absl::StrCat(absl::ToInt64Seconds(age), "s");
  if (age < absl::Hours(2)) return absl::StrCat(absl::ToInt64Minutes(age), "m");
  if (age < absl::Hours(48)) return absl::StrCat(absl::ToInt64Hours(age), "h");
  return absl::StrCat(absl::ToInt64Hours(age) / 24, "d");
}

}  // namespace hawser::host::ctl
