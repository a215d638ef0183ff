#include "host/ctl/bundle/archive.h"

#include <zlib.h>

#include <numeric>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"

namespace hawser::host::ctl {
namespace {

constexpr size_t kTarBlock = 512;

// POSIX's ustar header. Numbers are octal text.
std::string TarHeader(const std::string& path, size_t size, absl::Time now) {
  std::string header(kTarBlock, '\0');
  const auto put = [&header](size_t offset, const std::string& text) {
    header.replace(offset, text.size(), text);
  };
  put(0, path);
  put(100, "0000600");
  put(108, "0000000");
  put(116, "0000000");
  put(124, absl::StrFormat("%011o", size));
  put(136, absl::StrFormat("%011o", absl::ToUnixSeconds(now)));
  put(148, "        ");  // The checksum counts its own place as spaces.
  put(156, "0");
  put(257, "ustar");
  put(263, "00");
  const int sum = std::accumulate(header.begin(), header.end(), 0, [](int total, char c) {
    return total + static_cast<unsigned char>(c);
  });
  put(148, absl::StrFormat("%06o", sum) + '\0');
  return header;
}

}  // namespace

absl::StatusOr<std::string> TarGz(const std::map<std::string, std::string>& files, absl::Time now) {
  std::string tar;
  for (const auto& [path, content] : files) {
    tar += TarHeader(path, content.size(), now) + content;
    tar.append((kTarBlock - tar.size() % kTarBlock) % kTarBlock, '\0');
  }
  tar.append(2 * kTarBlock, '\0');

  constexpr int kGzipWindow = 15 + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, 8,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    return absl::InternalError("cannot start compressing");
  }
  const absl::Cleanup end = [&stream] { deflateEnd(&stream); };
  std::string packed(deflateBound(&stream, tar.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(tar.data());
  stream.avail_in = static_cast<uInt>(tar.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) return absl::InternalError("cannot compress");
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace hawser::host::ctl
