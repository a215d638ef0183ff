#include "host/ctl/plan/report.h"

#include <map>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

namespace hawser::host::ctl {
namespace {

Cell ActionSign(const std::string& action) {
  if (action == "create") return {"+ ", Tone::kGood};
  return action == "delete" ? Cell{"- ", Tone::kBad} : Cell{"~ ", Tone::kNotice};
}

void AddMarks(const Json& change, Cells& line) {
  if (FlagAt(change, {"interruptsTraffic"})) line.push_back({"  [interrupts traffic]", Tone::kBad});
  if (FlagAt(change, {"changesAddress"})) line.push_back({"  [changes address]", Tone::kBad});
}

void RenderField(const Json& field, const std::string& indent, Page& page) {
  const bool added = At(field, {"from"}).is_null() && !At(field, {"to"}).is_null();
  const bool removed = At(field, {"to"}).is_null();
  std::string value = TextAt(field, {added ? "to" : "from"});
  if (!added && !removed) absl::StrAppend(&value, " -> ", TextAt(field, {"to"}));
  const char* action = removed ? "delete" : "update";
  page.Paragraph({{indent},
                  ActionSign(added ? "create" : action),
                  {TextAt(field, {"field"}) + (value.empty() ? "" : ": ")}},
                 {value});
}

void RenderCloudChange(const Json& change, const std::string& indent, Tone tone, Page& page) {
  Cells line = {{indent},
                ActionSign(TextAt(change, {"action"})),
                {absl::StrCat(TextAt(change, {"kind"}), " ", TextAt(change, {"name"})), tone},
                {absl::StrCat(" (in ", TextAt(change, {"plugin"}), ")"), Tone::kFaint}};
  AddMarks(change, line);
  page.Line(line);
  for (const Json& field : At(change, {"fields"})) RenderField(field, indent + "    ", page);
}

void RenderObject(const Json& object, Page& page) {
  page.Gap();
  // A route is nothing but its changes in the cloud.
  if (At(object, {"kind"}) == "Route") {
    for (const Json& change : At(object, {"cloud"}))
      RenderCloudChange(change, "", Tone::kStrong, page);
    return;
  }
  const std::string action = TextAt(object, {"action"});
  Cells line = {
      ActionSign(action),
      {absl::StrCat(TextAt(object, {"kind"}), " ", TextAt(object, {"name"})), Tone::kStrong}};
  if (action == "delete") line.push_back({"  [deleted: its instance is gone]", Tone::kBad});
  AddMarks(object, line);
  page.Line(line);
  for (const Json& change : At(object, {"cloud"}))
    RenderCloudChange(change, "    ", Tone::kPlain, page);
  for (const Json& field : At(object, {"cluster"})) RenderField(field, "    ", page);
}

// One cause often holds up many objects, and is then said once.
void RenderMessages(const Json& list, const Cell& heading, Page& page) {
  std::map<std::string, std::vector<std::string>> subjects;
  for (const Json& item : list) {
    subjects[TextAt(item, {"message"})].push_back(
        absl::StrCat(TextAt(item, {"kind"}), " ", TextAt(item, {"name"})));
  }
  for (const auto& [message, names] : subjects) {
    page.Gap();
    page.Line({heading, {SomeOf(names), Tone::kStrong}});
    page.Paragraph({{"    "}}, {message});
  }
}

void RenderPlanSummary(const Json& plan, Page& page) {
  const Json& objects = At(plan, {"objects"});
  const auto having = [&objects](const char* member, const Json& value) {
    return absl::c_count_if(objects,
                            [&](const Json& object) { return At(object, {member}) == value; });
  };
  page.Gap();
  const auto errors = static_cast<int64_t>(At(plan, {"errors"}).size());
  if (!objects.empty()) {
    Cells line = {{absl::StrCat("Plan: ", having("action", "create"), " to create, ",
                                having("action", "update"), " to update, ",
                                having("action", "delete"), " to delete."),
                   Tone::kStrong}};
    if (const auto count = having("interruptsTraffic", true); count > 0) {
      line.push_back({absl::StrCat(" Traffic is interrupted for ", count, "."), Tone::kBad});
    }
    if (const auto count = having("changesAddress", true); count > 0) {
      line.push_back({absl::StrCat(" The address changes for ", count, "."), Tone::kBad});
    }
    page.Line(line);
  } else if (errors == 0) {
    page.Line(
        {{"No changes.", Tone::kGood},
         {absl::StrCat(
             " Looked at ", Count(IntegerAt(plan, {"examined", "nodes"}), "Node"), " and ",
             Count(IntegerAt(plan, {"examined", "services"}), "LoadBalancer Service"), ".")}});
  }
  if (errors > 0)
    page.Line(
        {{absl::StrCat("The plan is incomplete: ", Count(errors, "error"), "."), Tone::kBad}});
}

}  // namespace

void RenderPlan(const Json& plan, Page& page) {
  for (const Json& object : At(plan, {"objects"})) RenderObject(object, page);
  RenderMessages(At(plan, {"warnings"}), {"Warning: ", Tone::kNotice}, page);
  RenderMessages(At(plan, {"errors"}), {"Error: ", Tone::kBad}, page);
  RenderPlanSummary(plan, page);
}

int PlanExitCode(const Json& plan) {
  if (!At(plan, {"objects"}).is_array() || !At(plan, {"errors"}).empty()) return 1;
  return At(plan, {"objects"}).empty() ? 0 : 2;
}

}  // namespace hawser::host::ctl
