#include "syntax/occurrences.h"

#include <algorithm>
#include <cctype>

#include "syntax/tree.h"

namespace caret {
namespace {

bool IsNameByte(char byte) {
  const auto value = static_cast<unsigned char>(byte);
  return value >= 0x80 || value == '_' || std::isalnum(value) != 0;
}

bool IsProse(TSNode node) {
  const std::string_view type = TypeOf(node);
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"comment", "string", "heredoc", "jsx_text", "regex"},
      [&](std::string_view part) { return type.find(part) != std::string_view::npos; });
}

}  // namespace

std::vector<size_t> UsesOfName(const Language* language, std::string_view text,
                               std::string_view name) {
  std::vector<size_t> offsets;
  if (name.empty()) return offsets;
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const size_t end = at + name.size();
    if (at > 0 && IsNameByte(text[at - 1])) continue;
    if (end == text.size() || !IsNameByte(text[end])) offsets.push_back(at);
  }
  if (language == nullptr || offsets.empty()) return offsets;
  const Tree tree = Parse(*language, text, {});
  if (!tree) return offsets;
  const TSNode root = ts_tree_root_node(tree.get());
  std::erase_if(offsets, [&](size_t at) {
    return IsProse(ts_node_descendant_for_byte_range(root, at, at + name.size()));
  });
  return offsets;
}

}  // namespace caret
