#include "host/serving/exposition.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"

namespace hawser::serving {
namespace {

// Values stay escaped.
using SeriesLabels = std::map<std::string, std::string>;

// What the names of a family's series add to its own.
std::vector<absl::string_view> SeriesSuffixes(absl::string_view type) {
  if (type == "histogram") return {"_bucket", "_sum", "_count"};
  if (type == "summary") return {"_sum", "_count"};
  return {};
}

void SkipBlanks(absl::string_view& text) {
  while (!text.empty() && absl::ascii_isblank(text.front())) text.remove_prefix(1);
}

absl::string_view TakeBlankless(absl::string_view& text) {
  const absl::string_view word = text.substr(0, text.find_first_of(" \t"));
  text.remove_prefix(word.size());
  SkipBlanks(text);
  return word;
}

// Empty if no valid name is next.
std::string TakeName(absl::string_view& text, bool colons) {
  size_t size = 0;
  while (size < text.size() &&
         (absl::ascii_isalpha(text[size]) || text[size] == '_' || (colons && text[size] == ':') ||
          (size > 0 && absl::ascii_isdigit(text[size])))) {
    ++size;
  }
  std::string name(text.substr(0, size));
  text.remove_prefix(size);
  SkipBlanks(text);
  return name;
}

bool TakeMark(absl::string_view& text, absl::string_view mark) {
  if (!absl::ConsumePrefix(&text, mark)) return false;
  SkipBlanks(text);
  return true;
}

std::optional<std::string> TakeLabelValue(absl::string_view& text) {
  if (!absl::ConsumePrefix(&text, "\"")) return std::nullopt;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      std::string value(text.substr(0, i));
      text.remove_prefix(i + 1);
      SkipBlanks(text);
      return value;
    }
    if (text[i] != '\\') continue;
    ++i;
    if (i == text.size() || !absl::StrContains("\\\"n", text[i])) break;
  }
  return std::nullopt;
}

absl::StatusOr<SeriesLabels> TakeLabels(absl::string_view& text) {
  SeriesLabels labels;
  if (!TakeMark(text, "{")) return labels;
  while (!TakeMark(text, "}")) {
    const std::string name = TakeName(text, /*colons=*/false);
    const std::optional<std::string> value =
        TakeMark(text, "=") ? TakeLabelValue(text) : std::nullopt;
    if (name.empty() || absl::StartsWith(name, "__") || !value.has_value() ||
        (!TakeMark(text, ",") && !absl::StartsWith(text, "}"))) {
      return absl::InvalidArgumentError("a malformed label");
    }
    if (!labels.emplace(name, *value).second) return absl::InvalidArgumentError("a repeated label");
  }
  return labels;
}

// As Go writes it, since to Prometheus 2 a bucket's bound is text that queries must match.
std::optional<std::string> CanonicalNumber(absl::string_view text) {
  double value = 0;
  if (!absl::SimpleAtod(text, &value)) return std::nullopt;
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
  const bool plain = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e6);
  std::array<char, 40> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value,
                            plain ? std::chars_format::fixed : std::chars_format::scientific)
                  .ptr;
  return std::string(digits.data(), end);
}

absl::Status CanonicalizeBound(SeriesLabels& labels, const std::string& name) {
  const std::optional<std::string> bound = CanonicalNumber(labels[name]);
  if (!bound.has_value()) return absl::InvalidArgumentError(name + " is not a number");
  labels[name] = *bound;
  return absl::OkStatus();
}

std::string SeriesText(const std::string& name, const SeriesLabels& labels) {
  if (labels.empty()) return name;
  const auto format = [](std::string* out, const auto& label) {
    absl::StrAppend(out, label.first, "=\"", label.second, "\"");
  };
  return absl::StrCat(name, "{", absl::StrJoin(labels, ",", format), "}");
}

}  // namespace

class Exposition::Parser {
 public:
  // `plugin` is empty for the host.
  explicit Parser(absl::string_view plugin) : plugin_(plugin) {}

  absl::StatusOr<Exposition> Run(absl::string_view text) {
    int number = 0;
    for (absl::string_view line : absl::StrSplit(text, '\n')) {
      ++number;
      line = absl::StripAsciiWhitespace(line);
      if (line.empty()) continue;
      absl::Status status = absl::InvalidArgumentError("not valid UTF-8 text");
      if (ToValidUtf8(line) == line && !absl::StrContains(line, '\0')) {
        status = TakeMark(line, "#") ? ReadComment(line) : ReadSample(line);
      }
      if (!plugin_.empty() && std::max(seen_.size(), out_.families_.size()) > kMaxPluginSeries) {
        status =
            absl::InvalidArgumentError(absl::StrCat("more than ", kMaxPluginSeries, " series"));
      }
      if (!status.ok()) return Annotate(status, absl::StrCat("line ", number));
    }
    std::erase_if(out_.families_, [](const auto& entry) { return entry.second.samples.empty(); });
    return std::move(out_);
  }

 private:
  absl::Status ReadComment(absl::string_view line) {
    const absl::string_view keyword = TakeBlankless(line);
    if (keyword != "HELP" && keyword != "TYPE") return absl::OkStatus();
    absl::string_view word = TakeBlankless(line);
    const std::string name = TakeName(word, /*colons=*/true);
    if (name.empty() || !word.empty()) return absl::InvalidArgumentError("a malformed name");
    if (keyword == "HELP") {
      // A backslash that escapes nothing is an error to some readers.
      helps_[name] = absl::StrReplaceAll(line, {{"\\\\", "\\\\"}, {"\\n", "\\n"}, {"\\", "\\\\"}});
      if (!plugin_.empty() && helps_.size() > kMaxPluginSeries) {
        return absl::InvalidArgumentError("too many HELP lines");
      }
      return absl::OkStatus();
    }
    if (line != "counter" && line != "gauge" && line != "untyped" && SeriesSuffixes(line).empty()) {
      return absl::InvalidArgumentError("an unknown type");
    }
    if (!out_.IsFree(name, line))
      return absl::InvalidArgumentError(name + " is declared late or twice");
    out_.families_[name].type = std::string(line);
    return absl::OkStatus();
  }

  absl::Status ReadSample(absl::string_view line) {
    const bool name_ends = line.find_first_of("{ \t") < line.find_first_of("+-.");
    const std::string name = TakeName(line, /*colons=*/true);
    HAWSER_ASSIGN_OR_RETURN(SeriesLabels labels, TakeLabels(line));
    const std::optional<std::string> value = CanonicalNumber(TakeBlankless(line));
    // A timestamp is dropped: the scrape's own is right.
    int64_t timestamp = 0;
    if (name.empty() || !name_ends || !value.has_value() ||
        (!line.empty() && !absl::SimpleAtoi(line, &timestamp))) {
      return absl::InvalidArgumentError("a malformed sample");
    }
    auto found = out_.FamilyOf(name);
    if (found == out_.families_.end())
      found = out_.families_.emplace(name, Family{"untyped"}).first;
    auto& [family_name, family] = *found;
    if (family.type == "histogram" && (name == family_name || name == family_name + "_bucket")) {
      if (name == family_name)
        return absl::InvalidArgumentError("a histogram's series needs a suffix");
      HAWSER_RETURN_IF_ERROR(CanonicalizeBound(labels, "le"));
    } else if (family.type == "summary" && name == family_name) {
      HAWSER_RETURN_IF_ERROR(CanonicalizeBound(labels, "quantile"));
    }
    if (plugin_.empty()) {
      family.reserved |= labels.contains("plugin");
    } else {
      labels["plugin"] = std::string(plugin_);
    }
    const std::string series = SeriesText(name, labels);
    // To Prometheus an empty label is no label.
    std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
    if (!seen_.insert(absl::HashOf(name, labels)).second) {
      return absl::InvalidArgumentError("a repeated series");
    }
    if (auto help = helps_.extract(family_name)) family.help = std::move(help.mapped());
    absl::StrAppend(&family.samples, series, " ", *value, "\n");
    return absl::OkStatus();
  }

  const absl::string_view plugin_;
  Exposition out_;
  std::map<std::string, std::string> helps_;  // Until the family has a sample.
  absl::flat_hash_set<size_t> seen_;
};

absl::StatusOr<Exposition> Exposition::Parse(absl::string_view text) {
  return Parser("").Run(text);
}

absl::StatusOr<Exposition> Exposition::ParsePlugin(absl::string_view plugin,
                                                   absl::string_view text) {
  if (text.size() > kMaxPluginMetricsBytes) {
    return absl::InvalidArgumentError(absl::StrCat("more than ", kMaxPluginMetricsBytes, " bytes"));
  }
  return Parser(plugin).Run(text);
}

std::map<std::string, Exposition::Family>::iterator Exposition::FamilyOf(
    const std::string& series) {
  if (const auto exact = families_.find(series); exact != families_.end()) return exact;
  const size_t cut = std::min(series.rfind('_'), series.size());
  const auto parent = families_.find(series.substr(0, cut));
  if (parent == families_.end()) return parent;
  const std::vector<absl::string_view> suffixes = SeriesSuffixes(parent->second.type);
  const bool belongs = std::count(suffixes.begin(), suffixes.end(), series.substr(cut)) > 0;
  return belongs ? parent : families_.end();
}

bool Exposition::IsFree(const std::string& name, absl::string_view type) {
  const std::vector<absl::string_view> suffixes = SeriesSuffixes(type);
  return FamilyOf(name) == families_.end() &&
         std::none_of(suffixes.begin(), suffixes.end(), [&](absl::string_view suffix) {
           return families_.contains(absl::StrCat(name, suffix));
         });
}

std::vector<std::string> Exposition::Merge(Exposition plugin) {
  std::vector<std::string> refused;
  for (auto& [name, family] : plugin.families_) {
    const auto here = families_.find(name);
    if (here != families_.end() && here->second.type == family.type && !here->second.reserved) {
      here->second.samples += family.samples;
    } else if (IsFree(name, family.type)) {
      families_.emplace(name, std::move(family));
    } else {
      refused.push_back(name);
    }
  }
  return refused;
}

std::string Exposition::ToText(const std::set<std::string>& only) const {
  std::string text;
  for (const auto& [name, family] : families_) {
    if (!only.empty() && !only.contains(name)) continue;
    if (!family.help.empty()) absl::StrAppend(&text, "# HELP ", name, " ", family.help, "\n");
    absl::StrAppend(&text, "# TYPE ", name, " ", family.type, "\n", family.samples);
  }
  return text;
}

}  // namespace hawser::serving
