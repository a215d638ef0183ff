#include "hawser/cloud/markdown.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace hawser::cloud {

std::string MarkdownTable(const std::vector<std::vector<std::string>>& rows) {
  std::string table;
  for (const std::vector<std::string>& row : rows) {
    for (const std::string& cell : row) {
      absl::StrAppend(&table, "| ", absl::StrReplaceAll(cell, {{"|", "\\|"}, {"\n", " "}}),
                      cell.empty() ? "" : " ");
    }
    table += "|\n";
    if (&row != &rows.front()) continue;
    for (size_t column = 0; column < row.size(); ++column) table += "|---";
    table += "|\n";
  }
  return table;
}

std::string MarkdownCode(absl::string_view text) { return absl::StrCat("`", text, "`"); }

}  // namespace hawser::cloud
