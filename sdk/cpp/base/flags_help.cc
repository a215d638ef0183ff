// A FlagSet described for people: in a terminal and in Markdown.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include "hawser/base/flags.h"

namespace hawser {
namespace {

std::string FlagUsage(char letter, absl::string_view name, absl::string_view placeholder,
                      bool optional_value) {
  std::string usage = absl::StrCat("--", name);
  if (letter != 0) usage = absl::StrCat("-", std::string(1, letter), ", ", usage);
  if (placeholder.empty()) return usage;
  return absl::StrCat(usage, optional_value ? "[=" : "=", placeholder, optional_value ? "]" : "");
}

std::string FlagMeaning(absl::string_view help, absl::string_view notice) {
  if (notice.empty()) return std::string(help);
  return absl::StrCat(help, help.empty() ? "" : " ", "It ", notice, ".");
}

std::string WrapHelp(absl::string_view text) {
  constexpr size_t kWidth = 80;
  const std::string indent(7, ' ');
  std::string out;
  std::string line = indent;
  for (const absl::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    if (line != indent && line.size() + 1 + word.size() > kWidth) {
      absl::StrAppend(&out, line, "\n");
      line = indent;
    }
    absl::StrAppend(&line, " ", word);
  }
  return line == indent ? out : absl::StrCat(out, line, "\n");
}

std::string MarkdownCell(absl::string_view text, bool code) {
  const absl::string_view tick = code && !text.empty() ? "`" : "";
  return absl::StrCat(" ", tick, absl::StrReplaceAll(text, {{"|", "\\|"}}), tick, " |");
}

}  // namespace

std::string FlagSet::Help() const {
  std::string out;
  std::string group;
  for (const Flag& flag : flags_) {
    if (flag.group_ != group) {
      group = flag.group_;
      absl::StrAppend(&out, out.empty() ? "" : "\n", group, ":\n");
    }
    std::string text = FlagMeaning(flag.help_, flag.notice_);
    if (!flag.default_text_.empty()) absl::StrAppend(&text, " (default ", flag.default_text_, ")");
    absl::StrAppend(
        &out, "  ",
        FlagUsage(flag.letter_, flag.name_, flag.placeholder_, flag.implicit_.has_value()), "\n",
        WrapHelp(absl::StrReplaceAll(text, {{"`", ""}})));
  }
  return out;
}

std::string FlagSet::Markdown() const {
  std::string out;
  std::string group;
  for (const Flag& flag : flags_) {
    if (out.empty() || flag.group_ != group) {
      group = flag.group_;
      if (!out.empty()) out += '\n';
      if (!group.empty()) absl::StrAppend(&out, "## ", group, "\n\n");
      out += "| Flag | Default | Meaning |\n|---|---|---|\n";
    }
    const std::string usage =
        FlagUsage(flag.letter_, flag.name_, flag.placeholder_, flag.implicit_.has_value());
    absl::StrAppend(&out, "|", MarkdownCell(usage, /*code=*/true),
                    MarkdownCell(flag.default_text_, /*code=*/true),
                    MarkdownCell(FlagMeaning(flag.help_, flag.notice_), /*code=*/false), "\n");
  }
  return out;
}

}  // namespace hawser
