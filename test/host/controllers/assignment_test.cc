#include "host/controllers/service/assignment.h"

#include "test/host/controllers/world.h"

namespace hawser::host {
namespace {

std::string SpellAssignment(const Assignment& assignment) {
  std::string text;
  for (const PluginId id : assignment.delete_at) text += id == 0 ? "-a" : "-b";
  if (assignment.action == Assignment::Action::kEnsure)
    text += assignment.plugin == 0 ? "+a" : "+b";
  return assignment.action == Assignment::Action::kWait ? "wait" : text;
}

using AssignmentTest = World;

TEST_F(AssignmentTest, FollowsClassNameRecordAndDefault) {
  b.declared.add_load_balancer_classes("example.com/b");
  b.declared.add_annotations()->set_name("example.com/b-only");
  b.Start();
  const std::string finalizer(kube::kCleanupFinalizer);
  const kube::StringMap::Entry owned_by_a{kube::kOwnerAnnotation, "a"};
  const kube::StringMap::Entry owned_by_b{kube::kOwnerAnnotation, "b"};
  const auto named = [](absl::string_view name) {
    return kube::StringMap::Entry(kube::kProviderKey, name);
  };
  const auto of_class = [](const char* name) {
    return kube::ServiceSpec{.type = "LoadBalancer", .load_balancer_class = name};
  };
  const kube::ServiceSpec plain = of_class("");
  const struct {
    std::string name;
    kube::Service service;
    std::string want;
    History history = {};
    ServicePolicy policy = {.default_plugin = 0};
  } cases[] = {
      {"default", {.spec = plain}, "+a"},
      {"no default", {.spec = plain}, "wait", {}, {}},
      {"not a load balancer", {}, ""},
      {"named, as typed", {.annotations = {named(" B ")}, .spec = plain}, "+b"},
      {"mistyped", {.annotations = {named("c"), owned_by_a}, .spec = plain}, "wait"},
      {"none", {.annotations = {named("none"), owned_by_a}, .spec = plain}, ""},
      {"none, deleted",
       {.annotations = {named("none"), owned_by_a}, .spec = plain, .deleting = true},
       "-a"},
      {"class by name", {.spec = of_class("hawser/b")}, "+b"},
      {"declared class", {.spec = of_class("example.com/b")}, "+b"},
      {"mistyped class", {.spec = of_class("hawser/c")}, "wait"},
      {"another's class", {.annotations = {named("a")}, .spec = of_class("x/y")}, ""},
      {"extra class", {.spec = of_class("x/y")}, "+a", {}, {0, {"x/y"}}},
      {"class no longer served", {.annotations = {owned_by_a}, .spec = of_class("x/y")}, "wait"},
      {"handed to another class", {.spec = of_class("x/y")}, "-a", {0, true}},
      {"another's annotations",
       {.annotations = {{"example.com/b-only", ""}}, .spec = plain},
       "wait"},
      {"the record beats the default", {.annotations = {owned_by_b}, .spec = plain}, "+b"},
      {"memory beats the record", {.annotations = {owned_by_b}, .spec = plain}, "+a", {0}},
      {"a move", {.annotations = {named("b"), owned_by_a}, .spec = plain}, "-a+b"},
      {"a move from upstream",
       {.annotations = {named("b")}, .finalizers = {finalizer}, .spec = plain},
       "-a+b"},
      {"type changed", {.annotations = {owned_by_b}}, "-b"},
      {"no record", {.finalizers = {finalizer}}, "-a-b"},
      {"no usable record",
       {.annotations = {{kube::kOwnerAnnotation, "? ?"}}, .finalizers = {finalizer}},
       "-a-b"},
      {"owner detached",
       {.annotations = {{kube::kOwnerAnnotation, "c"}}, .finalizers = {finalizer}},
       "wait"},
      {"terminating, never served", {.spec = plain, .deleting = true}, ""},
      {"unclassed, ignored", {.spec = plain}, "", {}, {0, {}, true}},
      {"unclassed, ignored, deleted",
       {.finalizers = {finalizer}, .spec = plain, .deleting = true},
       "",
       {},
       {0, {}, true}},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(SpellAssignment(Assign(c.service, c.history, c.policy, {&a, &b})), c.want) << c.name;
  }
}

}  // namespace
}  // namespace hawser::host
