// A command line that reads exactly as Go's pflag reads it, so that existing manifests keep
// working.
//
//   int port = 10258;  // The value it has now is the default.
//   FlagSet flags;
//   flags.Add("secure-port", &port, "The HTTPS port.");
//   HAWSER_RETURN_IF_ERROR(flags.Parse(args));
//
// The forms are `--name=value`, `--name value`, `-v2`, `-v=2` and `-v 2`. A boolean takes a value
// only after `=`. `_` in a name reads as `-`. `--` ends the flags. Not thread-safe.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace hawser {

// One flag. Its methods refine the definition, and can be chained.
class Flag {
 public:
  // Reads one occurrence. An error gives only the cause: the flag and the value are added to it.
  using Setter = std::function<absl::Status(absl::string_view value)>;

  // Also answers to `-letter`.
  Flag& Short(char letter);
  // The value when none is given after `=`. The next argument is then never taken as the value.
  Flag& Implicit(absl::string_view value);
  // What help shows for the value, such as "FILE", in place of the type's name.
  Flag& Placeholder(absl::string_view text);
  // What help shows as the default.
  Flag& DefaultText(absl::string_view text);
  // Setting it adds the warning "--NAME is deprecated: <advice>".
  Flag& Deprecated(absl::string_view advice);
  // Setting it adds the warning "--NAME has no effect: <reason>". Its value is still checked.
  Flag& NoEffect(absl::string_view reason);

 private:
  friend class FlagSet;
  std::string name_;
  std::string group_;
  std::string help_;
  std::string placeholder_;
  std::string default_text_;
  std::string notice_;
  std::optional<std::string> implicit_;
  Setter setter_;
  char letter_ = 0;
  bool set_ = false;
};

// Targets must outlive Parse(). For a flag that is given twice the last value wins, except as
// noted.
class FlagSet {
 public:
  // The heading, in help, of the flags that are added next.
  void Group(absl::string_view title);

  Flag& Add(absl::string_view name, bool* target, absl::string_view help);
  // Integers may have a sign, a base prefix (0x, 0o, 0, 0b) and `_` between digits.
  Flag& Add(absl::string_view name, int* target, absl::string_view help);
  Flag& Add(absl::string_view name, int64_t* target, absl::string_view help);
  Flag& Add(absl::string_view name, double* target, absl::string_view help);
  Flag& Add(absl::string_view name, absl::Duration* target, absl::string_view help);
  Flag& Add(absl::string_view name, std::string* target, absl::string_view help);
  // Any of the above, empty unless the flag is given.
  template <typename T>
  Flag& Add(absl::string_view name, std::optional<T>* target, absl::string_view help);

  // Comma-separated, with CSV's quoting. The first occurrence replaces the default; others add.
  Flag& AddList(absl::string_view name, std::vector<std::string>* target, absl::string_view help);
  // The same, but each occurrence is one entry, commas and all.
  Flag& AddArray(absl::string_view name, std::vector<std::string>* target, absl::string_view help);
  // Calls `setter` for each occurrence.
  Flag& AddCustom(absl::string_view name, Flag::Setter setter, absl::string_view help);
  // A flag that is accepted, checked as a T and dropped, with the warning of Flag::NoEffect.
  template <typename T>
  Flag& AddIgnored(absl::string_view name, absl::string_view reason);

  // `args` leaves out the program's name. The error is one line that names the flag. An argument
  // that is neither a flag nor empty is an error too.
  absl::Status Parse(const std::vector<std::string>& args);
  // The same, but returns such arguments, in order.
  absl::StatusOr<std::vector<std::string>> ParseWithArguments(const std::vector<std::string>& args);

  [[nodiscard]] bool WasSet(absl::string_view name) const;
  // One line for each deprecated or ineffective flag that was set, for the caller to log.
  [[nodiscard]] std::vector<std::string> Warnings() const;

  // The flags by group, wrapped for a terminal.
  [[nodiscard]] std::string Help() const;
  // A "## heading" and a table for each group.
  [[nodiscard]] std::string Markdown() const;

 private:
  class Parser;
  std::deque<Flag> flags_;
  std::string group_;
};

// Values, as Go reads them. An error gives only the cause.
absl::Status ParseFlagValue(absl::string_view text, bool* value);
absl::Status ParseFlagValue(absl::string_view text, int* value);
absl::Status ParseFlagValue(absl::string_view text, int64_t* value);
absl::Status ParseFlagValue(absl::string_view text, double* value);
absl::Status ParseFlagValue(absl::string_view text, absl::Duration* value);
absl::Status ParseFlagValue(absl::string_view text, std::string* value);
absl::Status ParseFlagValue(absl::string_view text, std::vector<std::string>* value);

template <typename T>
Flag& FlagSet::Add(absl::string_view name, std::optional<T>* target, absl::string_view help) {
  T sample{};
  Flag& flag = Add(name, &sample, help);
  flag.setter_ = [target](absl::string_view text) {
    return ParseFlagValue(text, &target->emplace());
  };
  return flag;
}

template <typename T>
Flag& FlagSet::AddIgnored(absl::string_view name, absl::string_view reason) {
  T sample{};
  Flag& flag = Add(name, &sample, "").NoEffect(reason);
  flag.setter_ = [](absl::string_view text) {
    T dropped{};
    return ParseFlagValue(text, &dropped);
  };
  return flag;
}

}  // namespace hawser
