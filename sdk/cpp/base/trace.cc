#include "hawser/base/trace.h"

#include <algorithm>
#include <mutex>

#include "absl/random/random.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace hawser {
namespace {

// A batch may work for thousands of objects. This is OpenTelemetry's default limit.
constexpr size_t kMaxSpanLinks = 128;

struct SpanHooks {
  std::mutex mutex;
  // Called with the mutex held, so that none is still running once it has been replaced.
  std::function<void(SpanData)> exporter;
  std::function<bool(const TraceContext&, const TraceContext&)> sample;
};

SpanHooks& Hooks() {
  static auto* const hooks = new SpanHooks;
  return *hooks;
}

template <size_t N>
bool IsZeroId(const std::array<uint8_t, N>& id) {
  return id == std::array<uint8_t, N>{};
}

template <size_t N>
void FillId(std::array<uint8_t, N>& id) {
  thread_local absl::InsecureBitGen random;
  while (IsZeroId(id)) {
    for (uint8_t& byte : id) byte = absl::Uniform<uint8_t>(random);
  }
}

template <size_t N>
bool ReadHexId(absl::string_view hex, std::array<uint8_t, N>& id) {
  if (hex.find_first_not_of("0123456789abcdef") != absl::string_view::npos) return false;
  const std::string bytes = absl::HexStringToBytes(hex);
  std::copy(bytes.begin(), bytes.end(), id.begin());
  return true;
}

template <size_t N>
std::string HexId(const std::array<uint8_t, N>& id) {
  return absl::BytesToHexString(std::string(id.begin(), id.end()));
}

}  // namespace

TraceContext TraceContext::FromTraceparent(absl::string_view header) {
  constexpr size_t kSize = 55;
  if (header.size() < kSize || header[2] != '-' || header[35] != '-' || header[52] != '-') {
    return {};
  }
  TraceContext context;
  std::array<uint8_t, 1> version{};
  std::array<uint8_t, 1> flags{};
  if (!ReadHexId(header.substr(0, 2), version) ||
      !ReadHexId(header.substr(3, 32), context.trace_id) ||
      !ReadHexId(header.substr(36, 16), context.span_id) ||
      !ReadHexId(header.substr(53, 2), flags) || version[0] == 0xFF || !context.valid()) {
    return {};
  }
  // Only a later version may add fields.
  if (header.size() > kSize && (version[0] == 0 || header[kSize] != '-')) return {};
  context.sampled = (flags[0] & 1) != 0;
  return context;
}

std::string TraceContext::ToTraceparent() const {
  return absl::StrCat("00-", HexId(trace_id), "-", HexId(span_id), sampled ? "-01" : "-00");
}

bool TraceContext::valid() const { return !IsZeroId(trace_id) && !IsZeroId(span_id); }

Span::Span(absl::string_view name, const TraceContext& parent, SpanKind kind) {
  const TraceContext known_parent = parent.valid() ? parent : TraceContext();
  context_.trace_id = known_parent.trace_id;
  context_.sampled = known_parent.sampled;
  FillId(context_.trace_id);
  FillId(context_.span_id);
  {
    SpanHooks& hooks = Hooks();
    const std::lock_guard lock(hooks.mutex);
    if (!hooks.exporter) return;
    context_.sampled = !hooks.sample || hooks.sample(known_parent, context_);
  }
  if (!context_.sampled) return;
  data_ = std::make_unique<SpanData>(SpanData{.name = std::string(name),
                                              .kind = kind,
                                              .context = context_,
                                              .parent = known_parent,
                                              .start = absl::Now()});
}

Span::~Span() {
  if (data_ == nullptr) return;
  data_->end = std::max(data_->start, absl::Now());
  SpanHooks& hooks = Hooks();
  const std::lock_guard lock(hooks.mutex);
  if (hooks.exporter) hooks.exporter(std::move(*data_));
}

void Span::SetAttribute(absl::string_view key, absl::string_view value) {
  if (data_ == nullptr) return;
  std::erase_if(data_->attributes, [&](const auto& attribute) { return attribute.first == key; });
  data_->attributes.emplace_back(key, value);
}

void Span::SetStatus(const absl::Status& status) {
  if (data_ != nullptr) data_->status = status;
}

void Span::AddLink(const TraceContext& other) {
  if (data_ != nullptr && other.valid() && data_->links.size() < kMaxSpanLinks) {
    data_->links.push_back(other);
  }
}

void SetSpanExporter(
    std::function<void(SpanData)> exporter,
    std::function<bool(const TraceContext& parent, const TraceContext& span)> sample) {
  SpanHooks& hooks = Hooks();
  const std::lock_guard lock(hooks.mutex);
  hooks.exporter = std::move(exporter);
  hooks.sample = std::move(sample);
}

}  // namespace hawser
