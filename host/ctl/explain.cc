#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/suggest.h"
#include "hawser/base/text.h"
#include "host/ctl/commands.h"

namespace hawser::host::ctl {
namespace {

Json Explanation(const Plugin& plugin, const std::string& word) {
  const pb::DescribeResponse& description = *plugin.description();
  Json annotations = Json::array();
  for (const pb::AnnotationSpec& each : description.annotations()) {
    const std::string text = absl::AsciiStrToLower(absl::StrCat(each.name(), " ", each.help()));
    if (!absl::StrContains(text, absl::AsciiStrToLower(word))) continue;
    annotations.push_back({{"name", each.name()},
                           {"type", each.type()},
                           {"default", each.default_value()},
                           {"help", each.help()}});
  }
  Json classes = Json::array();
  if (description.capabilities().load_balancers()) classes.push_back("hawser/" + plugin.name());
  for (const std::string& name : description.load_balancer_classes()) classes.push_back(name);
  return {{"name", plugin.name()},
          {"implementation", description.name()},
          {"version", description.version()},
          {"loadBalancerClasses", std::move(classes)},
          {"annotations", std::move(annotations)}};
}

absl::StatusOr<Json> ExplainHere(Workbench& bench) {
  std::vector<std::string> words = bench.invocation().arguments;
  HAWSER_ASSIGN_OR_RETURN(std::vector<Plugin*> plugins,
                          bench.Plugins(bench.invocation().plugin_wait));
  std::vector<std::string> names;
  for (const Plugin* plugin : plugins) names.push_back(plugin->name());
  if (!words.empty() && std::count(names.begin(), names.end(), words.front()) > 0) {
    std::erase_if(plugins,
                  [&words](const Plugin* plugin) { return plugin->name() != words.front(); });
    words.erase(words.begin());
  } else if (words.size() == 2) {
    return absl::NotFoundError(absl::StrCat("no plugin ", QuotedExcerpt(words.front()),
                                            " is attached", DidYouMean(words.front(), names)));
  }
  const std::string word = words.empty() ? "" : words.front();
  Json found = Json::array();
  for (const Plugin* plugin : plugins) {
    HAWSER_RETURN_IF_ERROR(plugin->health());
    for (const pb::AnnotationSpec& each : plugin->description()->annotations())
      names.push_back(each.name());
    Json explanation = Explanation(*plugin, word);
    if (word.empty() || !explanation["annotations"].empty())
      found.push_back(std::move(explanation));
  }
  if (found.empty()) {
    return absl::NotFoundError(absl::StrCat("no plugin or annotation matches ", QuotedExcerpt(word),
                                            DidYouMean(word, names)));
  }
  return Json{{"plugins", std::move(found)}};
}

void RenderExplanation(const Json& document, Page& page) {
  for (const Json& plugin : At(document, {"plugins"})) {
    page.Gap();
    page.Line({{"Plugin " + TextAt(plugin, {"name"}), Tone::kStrong},
               {absl::StrCat(" (", TextAt(plugin, {"implementation"}), " ",
                             TextAt(plugin, {"version"}), ")")}});
    for (const Json& name : At(plugin, {"loadBalancerClasses"})) {
      page.Line({{"loadBalancerClass: ", Tone::kFaint}, {TextAt(name, {})}});
    }
    if (At(plugin, {"annotations"}).empty()) page.Line({{"It reads no annotations."}});
    for (const Json& annotation : At(plugin, {"annotations"})) {
      page.Gap();
      page.Line({{TextAt(annotation, {"name"}), Tone::kGood}});
      const std::string usual = TextAt(annotation, {"default"});
      page.Paragraph({{"    "}}, {absl::StrCat(TextAt(annotation, {"type"}),
                                               usual.empty() ? "" : "; default: ", usual),
                                  Tone::kFaint});
      page.Paragraph({{"    "}}, {TextAt(annotation, {"help"})});
    }
  }
}

}  // namespace

absl::StatusOr<int> RunExplain(Workbench& bench) {
  HAWSER_ASSIGN_OR_RETURN(const Json document,
                          bench.has_plugins() ? ExplainHere(bench) : bench.Forward());
  HAWSER_RETURN_IF_ERROR(Show(bench, document, RenderExplanation));
  return 0;
}

}  // namespace hawser::host::ctl
