#include "hawser/base/metrics.h"

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "prometheus/text_serializer.h"

#include "hawser/base/log.h"
#include "hawser/base/secrets.h"
#include "hawser/base/text.h"

namespace hawser {
namespace {

// Never destroyed: threads may count while the process exits.
prometheus::Registry& MetricRegistry() {
  static auto* const registry = new prometheus::Registry;
  return *registry;
}

// The library hands out references that Remove() ends, so gauges are used under a lock.
std::mutex gauge_mutex;

[[noreturn]] void DieOfBadMetric(absl::string_view name, const std::exception& error) {
  LogError("A metric is defined wrongly", {{"metric", name}, {"err", error.what()}});
  std::abort();
}

template <typename T>
class LabelledFamily {
 public:
  LabelledFamily(prometheus::detail::Builder<T> builder, absl::string_view name,
                 absl::string_view help, std::vector<std::string> labels)
      : labels_(std::move(labels)) {
    try {
      family_ = &builder.Name(std::string(name))
                     .Help(absl::StrReplaceAll(help, {{"\\", "\\\\"}, {"\n", " "}}))
                     .Register(MetricRegistry());
    } catch (const std::exception& error) {
      DieOfBadMetric(name, error);
    }
  }

  // Creates the series if it is new. A wrong number of values costs the sample, not the process.
  template <typename... Args>
  T* Find(LabelValues values, const Args&... args) {
    if (values.size() != labels_.size()) {
      LogError("A metric was given the wrong number of labels", {{"metric", family_->GetName()}});
      return nullptr;
    }
    prometheus::Labels labels;
    size_t index = 0;
    for (const absl::string_view value : values) {
      labels.emplace(labels_[index++], ToValidUtf8(value));
    }
    try {
      return &family_->Add(labels, args...);
    } catch (const std::exception& error) {
      DieOfBadMetric(family_->GetName(), error);
    }
  }

  // The same, but quicker: the library builds a whole series, and drops it if there is one already.
  // Not for a kind whose series can be removed.
  template <typename... Args>
  T* FindLasting(LabelValues values, const Args&... args) {
    const std::lock_guard lock(mutex_);
    key_.clear();
    for (const absl::string_view value : values) absl::StrAppend(&key_, value.size(), ":", value);
    T*& series = lasting_[key_];
    if (series == nullptr) series = Find(values, args...);
    return series;
  }

  void Remove(T* series) { family_->Remove(series); }
  [[nodiscard]] bool unlabelled() const { return labels_.empty(); }

 private:
  std::vector<std::string> labels_;
  prometheus::Family<T>* family_ = nullptr;
  std::mutex mutex_;
  std::string key_;
  absl::flat_hash_map<std::string, T*> lasting_;
};

}  // namespace

struct Counter::Family : LabelledFamily<prometheus::Counter> {
  using LabelledFamily::LabelledFamily;
};

struct Gauge::Family : LabelledFamily<prometheus::Gauge> {
  using LabelledFamily::LabelledFamily;
};

struct Histogram::Family : LabelledFamily<prometheus::Histogram> {
  using LabelledFamily::LabelledFamily;
  std::vector<double> buckets;
};

Counter::Counter(absl::string_view name, absl::string_view help, std::vector<std::string> labels)
    : family_(std::make_shared<Family>(prometheus::BuildCounter(), name, help, std::move(labels))) {
  if (family_->unlabelled()) family_->Find({});
}

void Counter::Add(LabelValues values, double amount) const {
  if (auto* series = family_->FindLasting(values)) series->Increment(amount);
}

Gauge::Gauge(absl::string_view name, absl::string_view help, std::vector<std::string> labels)
    : family_(std::make_shared<Family>(prometheus::BuildGauge(), name, help, std::move(labels))) {
  if (family_->unlabelled()) Add({}, 0);
}

void Gauge::Set(LabelValues values, double value) const {
  const std::lock_guard lock(gauge_mutex);
  if (auto* series = family_->Find(values)) series->Set(value);
}

void Gauge::Add(LabelValues values, double amount) const {
  const std::lock_guard lock(gauge_mutex);
  if (auto* series = family_->Find(values)) series->Set(series->Value() + amount);
}

void Gauge::Remove(LabelValues values) const {
  const std::lock_guard lock(gauge_mutex);
  if (auto* series = family_->Find(values)) family_->Remove(series);
}

Histogram::Histogram(absl::string_view name, absl::string_view help, std::vector<double> buckets,
                     std::vector<std::string> labels)
    : family_(
          std::make_shared<Family>(prometheus::BuildHistogram(), name, help, std::move(labels))) {
  family_->buckets = std::move(buckets);
  if (family_->unlabelled()) family_->Find({}, family_->buckets);
}

void Histogram::Observe(LabelValues values, double value) const {
  if (auto* series = family_->FindLasting(values, family_->buckets)) series->Observe(value);
}

std::vector<double> ExponentialBuckets(double start, double factor, int count) {
  // By repeated multiplication, as in Go, so that the bounds agree to the last digit.
  std::vector<double> bounds;
  for (int i = 0; i < count; ++i) {
    bounds.push_back(start);
    start *= factor;
  }
  return bounds;
}

std::string MetricsText() {
  std::vector<prometheus::MetricFamily> families;
  {
    const std::lock_guard lock(gauge_mutex);
    families = MetricRegistry().Collect();
  }
  std::erase_if(families, [](const auto& family) { return family.metric.empty(); });
  std::sort(families.begin(), families.end(),
            [](const auto& a, const auto& b) { return a.name < b.name; });
  for (prometheus::MetricFamily& family : families) {
    for (prometheus::ClientMetric& series : family.metric) {
      for (auto& label : series.label) label.value = Redact(label.value);
    }
    std::sort(family.metric.begin(), family.metric.end(),
              [](const auto& a, const auto& b) { return a.label < b.label; });
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace hawser
