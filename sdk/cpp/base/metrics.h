// The process's Prometheus series. Thread-safe. Define each family once, as a static:
//
//   static const Counter calls("hawser_plugin_calls_total", "Calls made.", {"plugin", "code"});
//   calls.Add({name, "OK"});
//
// Values are given in the order of the label names. A family with no labels is served from the
// start; any other series, from its first use.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hawser {

using LabelValues = std::initializer_list<absl::string_view>;

class Counter {
 public:
  Counter(absl::string_view name, absl::string_view help, std::vector<std::string> labels = {});
  void Add(LabelValues values = {}, double amount = 1) const;

 private:
  struct Family;
  std::shared_ptr<Family> family_;
};

class Gauge {
 public:
  Gauge(absl::string_view name, absl::string_view help, std::vector<std::string> labels = {});
  void Set(LabelValues values, double value) const;
  void Add(LabelValues values, double amount) const;
  // Stops serving the series.
  void Remove(LabelValues values) const;

 private:
  struct Family;
  std::shared_ptr<Family> family_;
};

class Histogram {
 public:
  Histogram(absl::string_view name, absl::string_view help, std::vector<double> buckets,
            std::vector<std::string> labels = {});
  void Observe(LabelValues values, double value) const;

 private:
  struct Family;
  std::shared_ptr<Family> family_;
};

// `count` bounds from `start`, each `factor` times the last.
std::vector<double> ExponentialBuckets(double start, double factor, int count);

// Every series, in Prometheus's text format.
std::string MetricsText();

}  // namespace hawser
