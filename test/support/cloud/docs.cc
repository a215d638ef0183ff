#include "test/support/cloud/docs.h"

#include "hawser/base/files.h"
#include "hawser/cloud/environment.h"

namespace hawser {

testing::AssertionResult DocsHold(const std::string& path, const std::string& name,
                                  const std::string& text) {
  const std::string file = HAWSER_SOURCE_DIR "/" + path;
  absl::StatusOr<std::string> page = ReadFile(file);
  if (!page.ok()) return testing::AssertionFailure() << page.status();
  const std::string marker = "<!-- generated: " + name + " -->\n";
  const size_t marker_at = page->find(marker);
  const size_t end = page->find("<!-- end -->", marker_at);
  if (end == std::string::npos) {
    return testing::AssertionFailure() << path << " lacks these lines:\n"
                                       << marker << "<!-- end -->";
  }
  const size_t start = marker_at + marker.size();
  if (page->substr(start, end - start) == text) return testing::AssertionSuccess();
  if (cloud::Environment::OfProcess().Get("HAWSER_UPDATE_DOCS") != "1") {
    return testing::AssertionFailure()
           << path << " is out of date. Run this test with HAWSER_UPDATE_DOCS=1 to write:\n"
           << text;
  }
  const absl::Status written = WriteFileAtomically(file, page->replace(start, end - start, text));
  return written.ok() ? testing::AssertionSuccess() : testing::AssertionFailure() << written;
}

}  // namespace hawser
