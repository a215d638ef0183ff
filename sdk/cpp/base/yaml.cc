#include "hawser/base/yaml.h"

#include <algorithm>
#include <array>
#include <istream>
#include <map>
#include <optional>
#include <streambuf>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "yaml-cpp/emitterstyle.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/exceptions.h"
#include "yaml-cpp/mark.h"
#include "yaml-cpp/parser.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"

namespace hawser {
namespace {

using YamlKind = YamlNode::Kind;

constexpr size_t kMaxYamlDepth = 64;
constexpr size_t kMaxYamlNodes = 1'000'000;
constexpr size_t kMaxYamlTextBytes = size_t{32} << 20;
constexpr size_t kMaxYamlTokensAhead = 1'000'000;

// Feeds the library, which scans a whole [...] or {...} into tokens of about 100 bytes each before
// it reports any of it. The input ends early if too many may be waiting.
class YamlSource final : public std::streambuf {
 public:
  YamlSource(absl::string_view text, absl::string_view ending) : rest_(text), ending_(ending) {}

  void OnProgress() { tokens_ahead_ = 0; }
  [[nodiscard]] bool cut_short() const { return cut_short_; }

 private:
  // About how many tokens begin at `c`. A value is two, since it may be a key.
  size_t TokensFor(char c) {
    switch (c) {
      case ' ':
      case '\t':
        return 0;
      case '\n':
        return 1;
      case '#':
      case '"':
      case '\'':
        in_value_ = true;
        return 1;
      case '[':
      case '{':
        in_value_ = false;
        return 2;
      case ']':
      case '}':
      case ',':
      case ':':
      case '?':
      case '&':
      case '*':
      case '!':
        in_value_ = false;
        return 1;
      default:
        return std::exchange(in_value_, true) ? 0 : 2;
    }
  }

  int_type underflow() override {
    if (rest_.empty()) rest_ = std::exchange(ending_, {});
    cut_short_ |= tokens_ahead_ > kMaxYamlTokensAhead;
    if (rest_.empty() || cut_short_) return traits_type::eof();
    const size_t size = rest_.copy(buffer_.data(), buffer_.size());
    for (const char c : rest_.substr(0, size)) tokens_ahead_ += TokensFor(c);
    rest_.remove_prefix(size);
    setg(buffer_.data(), buffer_.data(), buffer_.data() + size);
    return traits_type::to_int_type(buffer_[0]);
  }

  absl::string_view rest_;
  absl::string_view ending_;
  std::array<char, 4096> buffer_{};
  size_t tokens_ahead_ = 0;
  bool in_value_ = false;
  bool cut_short_ = false;
};

// Builds the tree from the parser's events, so that limits apply before memory is spent. The only
// way to stop the parser is to throw.
class YamlTreeBuilder final : public YAML::EventHandler {
 public:
  explicit YamlTreeBuilder(YamlSource& source) : source_(source) {}

  YamlNode Take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray token, such as a comma, the parser reports empty documents for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos) Fail(mark.line + 1, "not valid YAML");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    AddLeaf({.line = mark.line + 1}, anchor, /*plain=*/true);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    AddLeaf({.kind = YamlKind::kScalar, .line = mark.line + 1, .text = value}, anchor, tag != "!");
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Fail(mark.line + 1, "an alias refers to its own parent");
    Charge(found->second, open_.size(), mark.line + 1);
    YamlNode copy = found->second;
    copy.line = mark.line + 1;
    Attach(std::move(copy), /*plain=*/false);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(YamlKind::kList, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(YamlKind::kMap, mark, anchor);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Frame {
    YamlNode node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<YamlNode> key;  // Waits for its value.
    bool key_merges = false;
    absl::flat_hash_set<std::string> keys;
    std::vector<YamlNode> merged;
  };

  [[noreturn]] static void Fail(int line, const std::string& cause) {
    YAML::Mark mark;
    mark.line = line - 1;
    throw YAML::ParserException(mark, cause);
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
  void Charge(const YamlNode& node, size_t depth, int line) {
    if (source_.cut_short()) Fail(line, "cut short");
    source_.OnProgress();
    const bool nests = node.kind == YamlKind::kList || node.kind == YamlKind::kMap;
    if (nests && depth >= kMaxYamlDepth) Fail(line, "nested more than 64 levels deep");
    if (++nodes_ > kMaxYamlNodes) Fail(line, "more than a million values");
    bytes_ += node.key.size() + node.text.size();
    if (bytes_ > kMaxYamlTextBytes)
      Fail(line, "more than 32 MiB of text once aliases are expanded");
    for (const YamlNode& item : node.items) Charge(item, depth + 1, line);
  }

  void Remember(const YamlNode& node, YAML::anchor_t anchor) {
    if (anchor == YAML::NullAnchor) return;
    Charge(node, 0, node.line);
    anchors_[anchor] = node;
  }

  void AddLeaf(YamlNode node, YAML::anchor_t anchor, bool plain) {
    Charge(node, open_.size(), node.line);
    Remember(node, anchor);
    Attach(std::move(node), plain);
  }

  void Open(YamlKind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    YamlNode node{.kind = kind, .line = mark.line + 1};
    Charge(node, open_.size(), node.line);
    open_.push_back({.node = std::move(node), .anchor = anchor});
  }

  void Close() {
    Frame frame = std::move(open_.back());
    open_.pop_back();
    // A map's own keys win over merged ones, and an earlier merge over a later.
    for (YamlNode& source : frame.merged) {
      if (source.kind != YamlKind::kMap) Fail(source.line, "<< needs a map, or a list of maps");
      for (YamlNode& member : source.items) {
        if (frame.keys.emplace(absl::StripAsciiWhitespace(member.key)).second) {
          frame.node.items.push_back(std::move(member));
        }
      }
    }
    Remember(frame.node, frame.anchor);
    Attach(std::move(frame.node), /*plain=*/false);
  }

  void Attach(YamlNode node, bool plain) {
    if (open_.empty()) {
      if (node.kind == YamlKind::kNull) return;
      if (root_.kind != YamlKind::kNull) Fail(node.line, "there is a second document");
      root_ = std::move(node);
      return;
    }
    Frame& frame = open_.back();
    if (frame.node.kind == YamlKind::kList) {
      frame.node.items.push_back(std::move(node));
    } else if (frame.key.has_value()) {
      AddMember(frame, *std::exchange(frame.key, std::nullopt), std::move(node));
    } else {
      if (node.kind != YamlKind::kScalar) Fail(node.line, "a key must be plain text");
      frame.key_merges = plain && node.text == "<<";
      frame.key = std::move(node);
    }
  }

  static void AddMember(Frame& frame, YamlNode key, YamlNode value) {
    if (frame.key_merges && value.kind == YamlKind::kList) {
      std::move(value.items.begin(), value.items.end(), std::back_inserter(frame.merged));
    } else if (frame.key_merges) {
      frame.merged.push_back(std::move(value));
    } else if (frame.keys.emplace(absl::StripAsciiWhitespace(key.text)).second) {
      value.key = std::move(key.text);
      value.line = key.line;
      frame.node.items.push_back(std::move(value));
    } else {
      Fail(key.line, absl::StrCat("the key ", QuotedExcerpt(key.text), " is given twice"));
    }
  }

  YamlSource& source_;
  YamlNode root_;
  std::vector<Frame> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  int document_start_ = -1;
  size_t nodes_ = 0;
  size_t bytes_ = 0;
};

// The library scans a whole [...] or {...} into memory before it reports any of it, so absurd
// nesting is caught beforehand. The margin allows for brackets inside strings.
absl::Status CheckBracketDepth(absl::string_view text) {
  int depth = 0;
  int line = 1;
  for (const char c : text) {
    if (c == '\n') ++line;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    if ((c == '[' || c == '{') && ++depth > 10'000) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", line, ": nested more than 64 levels deep"));
    }
  }
  return absl::OkStatus();
}

// Two faults that cannot be seen, and that the library reports as something else.
std::string InvisibleFault(absl::string_view text, int64_t error_line) {
  std::string hint;
  int64_t number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (++number > error_line) break;
    if (number < error_line - 1) continue;
    if (absl::StartsWith(line.substr(std::min(line.find_first_not_of(' '), line.size())), "\t")) {
      hint = absl::StrCat("; line ", number, " is indented with a tab, and YAML needs spaces");
    } else if (absl::StrContains(line, "\u00a0")) {
      hint = absl::StrCat("; line ", number, " has a no-break space (U+00A0)");
    }
  }
  return hint;
}

absl::Status TooManyYamlTokens() {
  return absl::InvalidArgumentError(
      "one [...], {...} or string holds too much: the limit is about 100,000 entries");
}

absl::Status YamlValueError(const YamlNode& node, absl::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat("line ", node.line, ": ", EscapeControls(node.key),
                                                 node.key.empty() ? "" : ": ", cause));
}

}  // namespace

const YamlNode* YamlNode::Find(absl::string_view name) const {
  if (kind != Kind::kMap) return nullptr;
  auto found = std::find_if(items.begin(), items.end(),
                            [&](const YamlNode& item) { return item.key == name; });
  if (found == items.end()) {
    found = std::find_if(items.begin(), items.end(), [&](const YamlNode& item) {
      return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(item.key), name);
    });
  }
  return found == items.end() || found->kind == Kind::kNull ? nullptr : &*found;
}

absl::StatusOr<std::string> YamlNode::AsString() const {
  if (kind == Kind::kScalar) return std::string(absl::StripAsciiWhitespace(text));
  if (kind == Kind::kNull) return YamlValueError(*this, "expected a value, but there is none");
  return YamlValueError(
      *this, absl::StrCat("expected a single value, not a ", kind == Kind::kList ? "list" : "map"));
}

absl::StatusOr<bool> YamlNode::AsBool() const {
  HAWSER_ASSIGN_OR_RETURN(std::string word, AsString());
  absl::AsciiStrToLower(&word);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return YamlValueError(*this, absl::StrCat("expected true or false, not ", QuotedExcerpt(text)));
}

absl::StatusOr<YamlNode> ParseYaml(absl::string_view text) {
  HAWSER_RETURN_IF_ERROR(CheckBracketDepth(text));
  // The library accepts a quote that is never closed if only blank space ends the input, and so
  // reads the rest of a file as one string. A last comment makes it notice.
  absl::string_view ending;
  if (!text.empty() && absl::ascii_isspace(text.back())) ending = text.back() == '\n' ? "#" : "\n#";
  YamlSource source(text, ending);
  std::istream input(&source);
  try {
    YamlTreeBuilder builder(source);
    YAML::Parser parser(input);
    while (parser.HandleNextDocument(builder)) {
    }
    if (!source.cut_short()) return builder.Take();
  } catch (const YAML::Exception& error) {
    if (source.cut_short()) return TooManyYamlTokens();
    const auto lines = std::count(text.begin(), text.end(), '\n') + (ending == "#" ? 0 : 1);
    const auto line = std::clamp<int64_t>(error.mark.line + 1, 1, std::max<int64_t>(lines, 1));
    return absl::InvalidArgumentError(
        absl::StrCat("line ", line, ": ", EscapeControls(error.msg), InvisibleFault(text, line)));
  }
  return TooManyYamlTokens();
}

}  // namespace hawser
