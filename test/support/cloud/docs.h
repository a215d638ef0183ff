#pragma once

#include <string>

#include "gtest/gtest.h"

namespace hawser {

// Whether the page at `path`, from the top of the tree, has exactly `text` between the lines
// "<!-- generated: NAME -->" and "<!-- end -->". With HAWSER_UPDATE_DOCS=1 it is put there.
testing::AssertionResult DocsHold(const std::string& path, const std::string& name,
                                  const std::string& text);

}  // namespace hawser
