#include "host/ctl/doctor/findings.h"

#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace hawser::host::ctl {

Json FindingsJson(const Findings& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json entry = {
        {"check", finding.check}, {"severity", finding.severity}, {"message", finding.message}};
    if (!finding.fix.empty()) entry["fix"] = finding.fix;
    if (!finding.yaml.empty()) entry["yaml"] = finding.yaml;
    list.push_back(std::move(entry));
  }
  return {{"findings", std::move(list)}};
}

Findings FindingsFromJson(const Json& document) {
  Findings findings;
  for (const Json& entry : At(document, {"findings"})) {
    findings.push_back({TextAt(entry, {"check"}), TextAt(entry, {"severity"}),
                        TextAt(entry, {"message"}), TextAt(entry, {"fix"}),
                        TextAt(entry, {"yaml"})});
  }
  return findings;
}

void RenderFindings(const Json& document, Page& page) {
  const Findings findings = FindingsFromJson(document);
  std::map<std::string, Tone> tones = {{kOk, Tone::kGood},
                                       {kSkipped, Tone::kFaint},
                                       {kWarning, Tone::kNotice},
                                       {kError, Tone::kBad}};
  std::map<std::string, int> counts;
  for (const Finding& finding : findings) {
    ++counts[finding.severity];
    page.Paragraph({{absl::StrFormat("%-9s", finding.severity), tones[finding.severity]},
                    {absl::StrFormat("%-13s", finding.check), Tone::kStrong}},
                   {finding.message});
    if (!finding.fix.empty())
      page.Paragraph({{std::string(22, ' ')}, {"Fix: ", Tone::kStrong}}, {finding.fix});
  }
  // Last and unindented, so that it can be pasted.
  for (const Finding& finding : findings) {
    if (!finding.yaml.empty()) page.Gap();
    for (const absl::string_view line : absl::StrSplit(finding.yaml, '\n', absl::SkipEmpty())) {
      page.Line({{std::string(line)}});
    }
  }
  page.Gap();
  const std::string skipped =
      counts[kSkipped] == 0
          ? ""
          : absl::StrCat(" ", Count(counts[kSkipped], "check"), " could not be made.");
  if (counts[kError] + counts[kWarning] == 0)
    return page.Line({{"No problems found.", Tone::kGood}, {skipped}});
  page.Line({{absl::StrCat(Count(counts[kError], "error"), " and ",
                           Count(counts[kWarning], "warning"), "."),
              Tone::kStrong},
             {skipped}});
}

}  // namespace hawser::host::ctl
