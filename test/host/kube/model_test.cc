#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "gtest/gtest.h"

#include "host/kube/model/store.h"
#include "host/kube/model/string_map.h"

namespace hawser::kube {
namespace {

TEST(StringMapTest, AgreesWithAStandardMap) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    // The sizes straddle those at which a length takes another byte.
    const auto text = [&] {
      const std::array<size_t, 7> sizes = {0, 1, 2, 127, 128, 16383, 16384};
      const size_t size = sizes.at(random() % sizes.size());
      return std::string(size, std::string("a\0\xFF", 3).at(random() % 3));
    };
    std::vector<std::pair<std::string, std::string>> entries(random() % 12);
    std::map<std::string, std::string> model;
    for (auto& entry : entries) {
      entry = {text(), text()};
      model[entry.first] = entry.second;
    }
    const StringMap map(std::vector<StringMap::Entry>(entries.begin(), entries.end()));
    const std::vector<StringMap::Entry> sorted(model.begin(), model.end());
    std::vector<StringMap::Entry> walked;
    for (const StringMap::Entry& entry : map) walked.push_back(entry);
    EXPECT_TRUE(walked == sorted);
    EXPECT_TRUE(map == StringMap(sorted));
    for (const auto& [key, value] : model) EXPECT_TRUE(map.Find(key) == value);
    EXPECT_FALSE(map.Find("absent"));
  }
}

// Applies random watch events and lists, some cut short, to a Store and to a plain model.
class StoreModel {
 public:
  explicit StoreModel(unsigned seed) : random_(seed) {}

  void Step() {
    const std::string name = absl::StrCat(random_() % 6);
    switch (random_() % 10) {
      case 0:
        store_.BeginList();
        listed_.emplace();
        break;
      case 1:
        if (!listed_) break;
        std::erase_if(model_, [&](const auto& entry) { return !listed_->contains(entry.first); });
        listed_.reset();
        store_.EndList();
        EXPECT_EQ(waiting_, 0);
        break;
      case 2:
        model_.erase(name);
        store_.Erase(name);
        break;
      case 3:
        Await(name, version_ + random_() % 4);
        break;
      default:
        Put(name);
    }
    EXPECT_TRUE(told_ == model_);
    ASSERT_EQ(store_.objects().size(), model_.size());
    for (const auto& [key, node] : model_) {
      EXPECT_EQ(store_.Find(key, node.uid)->version.value, node.version.value);
    }
  }

 private:
  void Put(const std::string& name) {
    Node node{.name = name, .uid = absl::StrCat(random_() % 8 / 7), .version = {++version_}};
    node.unschedulable = random_() % 2 == 0;
    if (listed_) listed_->insert(name);
    store_.Put(model_[name] = node);
  }

  void Await(const std::string& name, uint64_t version) {
    ++waiting_;
    store_.WhenAtLeast(name, {version}).Then([this, name, version](Done) {
      --waiting_;
      const Store<Node>::Ptr node = store_.Find(name);
      EXPECT_TRUE(node == nullptr || node->version.value >= version || !listed_);
    });
  }

  void OnChange(const Store<Node>::Ptr& before, const Store<Node>::Ptr& after) {
    if (before != nullptr) {
      EXPECT_TRUE(told_.at(before->name) == *before);
      told_.erase(before->name);
    }
    if (after == nullptr) return;
    EXPECT_TRUE(before == nullptr || (before->uid == after->uid && *before != *after));
    EXPECT_TRUE(told_.emplace(after->name, *after).second);
  }

  std::mt19937 random_;
  uint64_t version_ = 0;
  int waiting_ = 0;
  std::map<std::string, Node> model_;
  std::map<std::string, Node> told_;  // What the handler's calls add up to.
  std::optional<std::set<std::string>> listed_;
  Store<Node> store_;
  Subscription changes_ =
      store_.OnChange([this](const auto& before, const auto& after) { OnChange(before, after); });
};

TEST(StoreTest, ItsChangesAddUpToItsContent) {
  for (unsigned seed = 0; seed < 30 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    StoreModel model(seed);
    for (int step = 0; step < 200; ++step) model.Step();
  }
}

TEST(StoreTest, AWriterWaitsForItsOwnVersion) {
  Store<Node> store;
  store.Put({.name = "a", .version = {1}});
  bool caught_up = false;
  store.WhenAtLeast("a", {3}).Then([&](Done) { caught_up = true; });
  store.Put({.name = "a", .version = {2}});
  EXPECT_FALSE(caught_up);
  store.Put({.name = "a", .version = {3}});
  EXPECT_TRUE(caught_up);
}

}  // namespace
}  // namespace hawser::kube
