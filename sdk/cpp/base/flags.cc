#include "hawser/base/flags.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/base/suggest.h"
#include "hawser/base/text.h"

namespace hawser {
namespace {

std::string NormalFlagName(absl::string_view name) {
  return absl::StrReplaceAll(name, {{"_", "-"}});
}

template <typename T>
Flag::Setter SetterFor(T* target) {
  return [target](absl::string_view text) { return ParseFlagValue(text, target); };
}

}  // namespace

Flag& Flag::Short(char letter) {
  letter_ = letter;
  return *this;
}

Flag& Flag::Implicit(absl::string_view value) {
  implicit_.emplace(value);
  return *this;
}

Flag& Flag::Placeholder(absl::string_view text) {
  placeholder_ = std::string(text);
  return *this;
}

Flag& Flag::DefaultText(absl::string_view text) {
  default_text_ = std::string(text);
  return *this;
}

Flag& Flag::Deprecated(absl::string_view advice) {
  notice_ = absl::StrCat("is deprecated: ", advice);
  return *this;
}

Flag& Flag::NoEffect(absl::string_view reason) {
  notice_ = absl::StrCat("has no effect: ", reason);
  return *this;
}

void FlagSet::Group(absl::string_view title) { group_ = std::string(title); }

Flag& FlagSet::AddCustom(absl::string_view name, Flag::Setter setter, absl::string_view help) {
  std::string normal = NormalFlagName(name);
  if (std::any_of(flags_.begin(), flags_.end(), [&](const Flag& f) { return f.name_ == normal; })) {
    LogError("A flag is defined twice", {{"flag", name}});
    std::abort();
  }
  Flag& flag = flags_.emplace_back();
  flag.name_ = std::move(normal);
  flag.group_ = group_;
  flag.help_ = std::string(help);
  flag.setter_ = std::move(setter);
  return flag.Placeholder("VALUE");
}

Flag& FlagSet::Add(absl::string_view name, bool* target, absl::string_view help) {
  return AddCustom(name, SetterFor(target), help)
      .Implicit("true")
      .Placeholder("")
      .DefaultText(*target ? "true" : "");
}

Flag& FlagSet::Add(absl::string_view name, int* target, absl::string_view help) {
  return AddCustom(name, SetterFor(target), help)
      .Placeholder("N")
      .DefaultText(*target == 0 ? "" : absl::StrCat(*target));
}

Flag& FlagSet::Add(absl::string_view name, int64_t* target, absl::string_view help) {
  return AddCustom(name, SetterFor(target), help)
      .Placeholder("N")
      .DefaultText(*target == 0 ? "" : absl::StrCat(*target));
}

Flag& FlagSet::Add(absl::string_view name, double* target, absl::string_view help) {
  return AddCustom(name, SetterFor(target), help)
      .Placeholder("NUMBER")
      .DefaultText(*target == 0 ? "" : absl::StrCat(*target));
}

Flag& FlagSet::Add(absl::string_view name, absl::Duration* target, absl::string_view help) {
  return AddCustom(name, SetterFor(target), help)
      .Placeholder("DURATION")
      .DefaultText(*target == absl::ZeroDuration() ? "" : absl::FormatDuration(*target));
}

Flag& FlagSet::Add(absl::string_view name, std::string* target, absl::string_view help) {
  return AddCustom(name, SetterFor(target), help).DefaultText(*target);
}

Flag& FlagSet::AddList(absl::string_view name, std::vector<std::string>* target,
                       absl::string_view help) {
  auto setter = [target, first = true](absl::string_view text) mutable -> absl::Status {
    std::vector<std::string> entries;
    HAWSER_RETURN_IF_ERROR(ParseFlagValue(text, &entries));
    if (std::exchange(first, false)) target->clear();
    target->insert(target->end(), entries.begin(), entries.end());
    return absl::OkStatus();
  };
  return AddCustom(name, setter, help).Placeholder("LIST").DefaultText(absl::StrJoin(*target, ","));
}

Flag& FlagSet::AddArray(absl::string_view name, std::vector<std::string>* target,
                        absl::string_view help) {
  auto setter = [target, first = true](absl::string_view text) mutable {
    if (std::exchange(first, false)) target->clear();
    target->emplace_back(text);
    return absl::OkStatus();
  };
  return AddCustom(name, setter, help).DefaultText(absl::StrJoin(*target, " "));
}

class FlagSet::Parser {
 public:
  Parser(std::deque<Flag>& flags, const std::vector<std::string>& args)
      : flags_(flags), args_(args) {}

  absl::StatusOr<std::vector<std::string>> Run() {
    std::vector<std::string> others;
    bool ended = false;
    while (next_ < args_.size()) {
      const absl::string_view arg = args_[next_++];
      if (ended || arg.size() < 2 || arg[0] != '-') {
        others.emplace_back(arg);
      } else if (arg == "--") {
        ended = true;
      } else {
        HAWSER_RETURN_IF_ERROR(arg[1] == '-' ? ParseLong(arg) : ParseShort(arg));
      }
    }
    return others;
  }

 private:
  absl::Status ParseLong(absl::string_view arg) {
    if (arg[2] == '-' || arg[2] == '=') {
      return absl::InvalidArgumentError(absl::StrCat("bad flag syntax: ", QuotedExcerpt(arg)));
    }
    const size_t equals = arg.find('=');
    const std::string name = NormalFlagName(arg.substr(0, equals).substr(2));
    const auto flag =
        std::find_if(flags_.begin(), flags_.end(), [&](const Flag& f) { return f.name_ == name; });
    if (flag == flags_.end()) return Unknown(arg);
    if (equals != absl::string_view::npos) return Set(*flag, arg.substr(equals + 1));
    if (flag->implicit_.has_value()) return Set(*flag, *flag->implicit_);
    return SetFromNext(*flag);
  }

  absl::Status ParseShort(absl::string_view arg) {
    for (absl::string_view rest = arg.substr(1); !rest.empty();) {
      const auto flag = std::find_if(flags_.begin(), flags_.end(), [&](const Flag& f) {
        return f.letter_ != 0 && f.letter_ == rest[0];
      });
      if (flag == flags_.end()) return Unknown(arg);
      rest.remove_prefix(1);
      if (rest.size() > 1 && rest[0] == '=') return Set(*flag, rest.substr(1));
      if (!flag->implicit_.has_value()) return rest.empty() ? SetFromNext(*flag) : Set(*flag, rest);
      HAWSER_RETURN_IF_ERROR(Set(*flag, *flag->implicit_));
    }
    return absl::OkStatus();
  }

  absl::Status SetFromNext(Flag& flag) {
    if (next_ < args_.size()) return Set(flag, args_[next_++]);
    return absl::InvalidArgumentError(absl::StrCat("--", flag.name_, " needs a value"));
  }

  static absl::Status Set(Flag& flag, absl::string_view value) {
    const absl::Status status = flag.setter_(value);
    flag.set_ = true;
    if (status.ok()) return status;
    return absl::InvalidArgumentError(absl::StrCat("invalid value ", QuotedExcerpt(value),
                                                   " for --", flag.name_, ": ",
                                                   EscapeControls(status.message())));
  }

  // The value is left out: it may be a secret.
  [[nodiscard]] absl::Status Unknown(absl::string_view arg) const {
    const absl::string_view typed = arg.substr(0, std::min<size_t>(arg.find('='), 200));
    const size_t space = typed.find(' ');
    const absl::string_view word = typed.substr(0, space);
    std::vector<std::string> names;
    names.reserve(flags_.size());
    for (const Flag& flag : flags_) names.push_back(flag.name_);
    const auto nearest =
        NearestName(NormalFlagName(word.substr(absl::StartsWith(word, "--") ? 2 : 1)), names);
    std::string message = absl::StrCat("unknown flag: ", EscapeControls(word));
    if (space != absl::string_view::npos) message += " followed by a space, in one argument";
    if (nearest.has_value()) {
      absl::StrAppend(&message, "; did you mean --", *nearest,
                      space == absl::string_view::npos ? "?" : "=VALUE?");
    }
    return absl::InvalidArgumentError(message);
  }

  std::deque<Flag>& flags_;
  const std::vector<std::string>& args_;
  size_t next_ = 0;
};

absl::StatusOr<std::vector<std::string>> FlagSet::ParseWithArguments(
    const std::vector<std::string>& args) {
  return Parser(flags_, args).Run();
}

absl::Status FlagSet::Parse(const std::vector<std::string>& args) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<std::string> others, ParseWithArguments(args));
  for (const std::string& other : others) {
    // A template that renders nothing leaves an empty argument.
    if (other.empty()) continue;
    bool ignored = false;
    return absl::InvalidArgumentError(absl::StrCat(
        "unexpected argument ", QuotedExcerpt(other),
        ParseFlagValue(other, &ignored).ok() ? "; a boolean flag takes its value after =" : ""));
  }
  return absl::OkStatus();
}

bool FlagSet::WasSet(absl::string_view name) const {
  const std::string normal = NormalFlagName(name);
  return std::any_of(flags_.begin(), flags_.end(),
                     [&](const Flag& flag) { return flag.set_ && flag.name_ == normal; });
}

std::vector<std::string> FlagSet::Warnings() const {
  std::vector<std::string> warnings;
  for (const Flag& flag : flags_) {
    if (flag.set_ && !flag.notice_.empty()) {
      warnings.push_back(absl::StrCat("--", flag.name_, " ", flag.notice_));
    }
  }
  return warnings;
}

}  // namespace hawser
