#include "rewrite/borrowing.h"

#include <set>

#include "edit/words.h"
#include "rewrite/outline.h"

namespace caret {

std::string WithoutBorrowed(const std::string& answer, const Source& original,
                            std::string_view reference, const Instruction& instruction) {
  if (reference.empty() || original.language().is_prose() ||
      Says(instruction.text, "copy duplicate paste move inline vendor")) {
    return answer;
  }
  std::set<std::string_view> theirs;
  for (const std::string_view line : SplitLines(reference)) theirs.insert(Trim(line));
  const std::vector<Block> own_blocks = Outline(original);
  std::set<std::string_view> own_names;
  for (const Block* block : NamedBlocks(own_blocks)) own_names.insert(block->name);

  const Source code(answer, original.language());
  std::vector<Replacement> cuts;
  const std::vector<Block> blocks = Outline(code);
  bool defines_another = false;
  for (const Block& block : blocks) {
    if (!block.is_definition() || own_names.contains(block.name)) continue;
    if (!theirs.contains(Trim(code.lines()[block.header]))) {
      defines_another = true;
      continue;
    }
    LineRange cut = block.range;
    while (cut.end < code.lines().size() && IsBlank(code.lines()[cut.end])) ++cut.end;
    cuts.push_back({cut, ""});
  }
  // The new definition that was asked for may well look like one of theirs.
  if (cuts.empty() || ((instruction.adds_definition || instruction.renames) && !defines_another)) {
    return answer;
  }
  if (cuts.size() == blocks.size()) return original.text();
  return std::string(TrimEnd(ReplaceLines(code.lines(), std::move(cuts)))) + '\n';
}

}  // namespace caret
