#include "syntax/mutations.h"

#include <algorithm>
#include <span>

#include "base/ascii.h"
#include "syntax/tree.h"

namespace caret {
namespace {

using Confusion = std::pair<std::string_view, std::string_view>;

constexpr Confusion kConfusedOperators[] = {
    {"+", "-"},       {"-", "+"},       {"*", "+"},       {"/", "*"},      {"//", "*"},
    {"%", "*"},       {"<", "<="},      {"<", ">"},       {"<=", "<"},     {">", ">="},
    {">", "<"},       {">=", ">"},      {"==", "!="},     {"!=", "=="},    {"===", "!=="},
    {"&&", "||"},     {"and", "or"},    {"or", "and"},    {"||", "&&"},    {"!==", "==="},
    {"&", "|"},       {"|", "&"},       {"<<", ">>"},     {">>", "<<"},    {"+=", "-="},
    {"+=", "="},      {"-=", "+="},     {"*=", "+="},     {"++", "--"},    {"--", "++"},
    {"is", "is not"}, {"is not", "is"}, {"in", "not in"}, {"not in", "in"}};

constexpr Confusion kConfusedWords[] = {
    {"true", "false"},     {"false", "true"},     {"True", "False"}, {"False", "True"},
    {"break", "continue"}, {"continue", "break"}, {"min", "max"},    {"max", "min"},
    {"any", "all"},        {"all", "any"}};

// The grammars name like things alike, but seldom the same.
bool TypeHas(TSNode node, std::initializer_list<std::string_view> parts) {
  const std::string_view type = TypeOf(node);
  return std::ranges::any_of(parts, [&](auto part) { return type.find(part) != type.npos; });
}

class MutationFinder {
 public:
  explicit MutationFinder(std::string_view text) : text_(text) {}

  std::vector<Mutation> Find(TSNode root) && {
    std::vector<TSNode> above;
    for (Walk walk(root); !walk.done();) {
      const TSNode node = walk.node();
      above.resize(walk.depth());
      if (IsLeftAlone(node)) {
        walk.SkipChildren();
        continue;
      }
      if (!above.empty()) Visit(node, above.back());
      above.push_back(node);
      walk.Next();
    }
    return std::move(found_);
  }

 private:
  std::string_view TextOf(TSNode node) const { return ExtentOf(node, text_).In(text_); }

  bool IsLeftAlone(TSNode node) const {
    return TypeOf(node) == "type" ||
           TypeHas(node, {"comment", "string", "import", "assert", "decorator", "ERROR"}) ||
           (TypeHas(node, {"statement", "call", "invocation"}) &&
            TextOf(node).starts_with("assert"));
  }

  void Replace(TSNode node, std::string_view text) {
    const Extent extent = ExtentOf(node, text_);
    found_.push_back({extent.begin_byte, extent.end_byte, std::string(text)});
  }

  void Confuse(TSNode node, std::span<const Confusion> confusions) {
    const std::string_view text = TextOf(node);
    for (const auto& [right, wrong] : confusions) {
      if (text == right) Replace(node, wrong);
    }
  }

  void Visit(TSNode node, TSNode parent) {
    if (!ts_node_is_named(node) &&
        TypeHas(parent, {"binary", "_operator", "assignment", "update_expression"})) {
      Confuse(node, kConfusedOperators);
    } else if (ts_node_child_count(node) == 0) {
      if (!TypeHas(parent, {"definition", "declarator"})) Confuse(node, kConfusedWords);
      if (TypeHas(node, {"int", "number"})) Miscount(node);
    } else if (TypeHas(node, {"unary", "not_operator"})) {
      LoseNegation(node);
    } else if (TypeOf(node) == "arguments" || TypeOf(node) == "argument_list") {
      SwapArguments(node);
    } else if (TypeOf(node) == "expression_statement" && ts_node_named_child_count(parent) > 1) {
      LoseStatement(node);
    }
  }

  void Miscount(TSNode node) {
    const std::string_view digits = TextOf(node);
    const std::optional<uint64_t> number = ParseUnsigned(digits);
    if (!number || digits.size() > 6 || digits != std::to_string(*number)) return;
    Replace(node, std::to_string(*number + 1));
    if (*number > 0) Replace(node, std::to_string(*number - 1));
  }

  void LoseNegation(TSNode node) {
    if (ts_node_child_count(node) != 2) return;
    const std::string_view sign = TextOf(ts_node_child(node, 0));
    if (sign != "!" && sign != "not" && sign != "-") return;
    found_.push_back({ts_node_start_byte(node), ts_node_start_byte(ts_node_child(node, 1)), ""});
  }

  void SwapArguments(TSNode node) {
    if (ts_node_named_child_count(node) != 2) return;
    const TSNode one = ts_node_named_child(node, 0);
    const TSNode other = ts_node_named_child(node, 1);
    if (TypeOf(one) != "identifier" || TypeOf(other) != "identifier") return;
    if (TextOf(one) == TextOf(other)) return;
    const size_t gap = ts_node_end_byte(one);
    std::string swapped(TextOf(other));
    swapped.append(text_.substr(gap, ts_node_start_byte(other) - gap)).append(TextOf(one));
    found_.push_back({ts_node_start_byte(one), ts_node_end_byte(other), std::move(swapped)});
  }

  // Only one that has a line to itself, and is no docstring.
  void LoseStatement(TSNode node) {
    constexpr size_t kLongestIndent = 80;
    const Extent extent = ExtentOf(node, text_);
    if (extent.end_line != extent.begin_line + 1) return;
    if (TypeHas(ts_node_child(node, 0), {"string"})) return;
    const size_t column = ts_node_start_point(node).column;
    if (column > kLongestIndent || column > extent.begin_byte) return;
    const size_t begin = extent.begin_byte - column;
    const std::string_view rest = text_.substr(extent.end_byte);
    const size_t ending =
        rest.starts_with("\r\n") ? 2 : static_cast<size_t>(rest.starts_with('\n'));
    if (ending > 0 && TrimAscii(text_.substr(begin, column)).empty()) {
      found_.push_back({begin, extent.end_byte + ending, ""});
    }
  }

  const std::string_view text_;
  std::vector<Mutation> found_;
};

}  // namespace

std::vector<Mutation> MutationsOf(const Language& language, std::string_view text) {
  const Tree tree = Parse(language, text, {});
  if (!tree) return {};
  return MutationFinder(text).Find(ts_tree_root_node(tree.get()));
}

}  // namespace caret
