// One pass over the tree, in the order of the text. Asking a tree-sitter node for its parent or
// its previous sibling is slow, so the pass keeps the path from the root, and the comments and
// decorators that it has met since the last token of code.
#include <algorithm>

#include "syntax/annotations.h"
#include "syntax/grammar.h"
#include "syntax/naming.h"
#include "syntax/syntax.h"
#include "syntax/tree.h"

namespace caret {
namespace {

using enum DefinitionKind;

// What a grammar says of one node type.
struct Role {
  const Rule* definition = nullptr;
  const Rule* value = nullptr;
  bool comment = false;
  bool decorator = false;
  bool wrapper = false;
  bool closure = false;
};

// What stands directly above a node.
struct Lead {
  std::optional<Extent> comments;
  std::optional<Extent> decorators;
  size_t end_line = 0;
};

struct Step {
  TSNode node;
  Lead lead;
  bool after_comma = false;
  bool local = false;            // Whether variables below this node are.
  Definition* parent = nullptr;  // Of the definitions below this node.
  size_t outline_depth = 0;
};

const Rule* FindRule(std::span<const Rule> rules, std::string_view type) {
  const auto found =
      std::ranges::find_if(rules, [&](const Rule& rule) { return ListHas(rule.types, type); });
  return found == rules.end() ? nullptr : &*found;
}

Extent Spanning(const Extent& first, const Extent& last) {
  return {first.begin_byte, last.end_byte, first.begin_line, last.end_line};
}

bool IsCallable(DefinitionKind kind) { return kind == kFunction || kind == kMethod; }

bool HasMethods(const Definition* definition) {
  return definition && (definition->kind == kClass || definition->kind == kInterface ||
                        definition->kind == kEnum || definition->kind == kImplementation);
}

class Outliner {
 public:
  Outliner(const Grammar& grammar, std::string_view text) : grammar_(grammar), text_(text) {}

  std::vector<Definition> Run(TSNode root) && {
    for (Walk walk(root); !walk.done();) {
      const TSNode node = walk.node();
      const Role role = RoleOf(node);
      path_.resize(walk.depth());
      if (role.comment || role.decorator) {
        ExtendLead(ExtentOf(node, text_), role);
        walk.SkipChildren();
        continue;
      }
      Enter(node, role);
      if (ts_node_child_count(node) == 0) {
        lead_ = {};
        after_comma_ = TypeOf(node) == ",";
      }
      walk.Next();
    }
    return std::move(outline_);
  }

 private:
  Role RoleOf(TSNode node) {
    if (!Exists(node) || ts_node_is_error(node)) return {};
    const TSSymbol symbol = ts_node_symbol(node);
    if (symbol >= roles_.size()) roles_.resize(symbol + 1);
    if (!roles_[symbol]) {
      const std::string_view type = TypeOf(node);
      const bool named = ts_node_is_named(node);  // Else `class` is the keyword.
      roles_[symbol] = {.definition = named ? FindRule(grammar_.definitions, type) : nullptr,
                        .value = named ? FindRule(grammar_.values, type) : nullptr,
                        .comment = IsComment(node),
                        .decorator = ListHas(grammar_.decorators, type),
                        .wrapper = ListHas(grammar_.wrappers, type),
                        .closure = ListHas(grammar_.closures, type)};
    }
    return *roles_[symbol];
  }

  bool StartsItsLine(const Extent& extent) const {
    const size_t before = text_.substr(0, extent.begin_byte).find_last_not_of(" \t");
    return before == text_.npos || text_[before] == '\n';
  }

  void ExtendLead(const Extent& extent, const Role& role) {
    if (role.decorator) {
      if (!lead_.decorators && extent.begin_line > lead_.end_line) lead_ = {};
      if (!lead_.decorators) lead_.decorators = extent;
    } else if (!lead_.decorators) {
      if (extent.begin_line > lead_.end_line) lead_ = {};
      if (lead_.comments) {
        lead_.comments = Spanning(*lead_.comments, extent);
      } else if (StartsItsLine(extent) && !extent.In(text_).starts_with("#!")) {
        lead_.comments = extent;
      }
    }
    lead_.end_line = extent.end_line;
  }

  void Enter(TSNode node, const Role& role) {
    Step step = path_.empty() ? Step{} : path_.back();
    step.node = node;
    step.after_comma = after_comma_;
    const bool adjoins = lead_.decorators || ts_node_start_point(node).row <= lead_.end_line;
    step.lead = adjoins ? lead_ : Lead{};
    path_.push_back(step);

    Step& entered = path_.back();
    entered.local |= role.closure;
    if (!role.definition || step.outline_depth == kMaxOutlineDepth) return;
    std::optional<Definition> definition = Define(*role.definition, step);
    if (!definition) return;
    if (role.definition->when == When::kUntilFileEnd) file_scope_ = definition->name;
    // A vector grows only once the walk has left all that point into it.
    entered.parent =
        &(step.parent ? step.parent->children : outline_).emplace_back(std::move(*definition));
    if (entered.parent->kind != kVariable) entered.local = IsCallable(entered.parent->kind);
    ++entered.outline_depth;
  }

  // The outermost of the last step and the wrappers that hold it alone.
  const Step& Outermost() {
    size_t index = path_.size() - 1;
    for (; index > 0; --index) {
      const Step& inner = path_[index];
      const TSNode outer = path_[index - 1].node;
      if (!RoleOf(outer).wrapper || inner.after_comma ||
          ts_node_end_byte(outer) > ts_node_end_byte(inner.node) + 1) {
        break;
      }
    }
    return path_[index];
  }

  TSNode FirstTokenOfCode(TSNode node) {
    for (Walk walk(node); !walk.done();) {
      if (const Role role = RoleOf(walk.node()); role.comment || role.decorator) {
        walk.SkipChildren();
      } else if (ts_node_child_count(walk.node()) == 0) {
        return walk.node();
      } else {
        walk.Next();
      }
    }
    return node;
  }

  std::string ScopeIn(const Definition* parent, const Rule& rule) const {
    if (!parent) return file_scope_;
    // `struct S {} s;` and `typedef struct S {} T;` declare S beside the other name, not within it.
    const bool is_beside =
        rule.when == When::kWithBody && (parent->kind == kVariable || parent->kind == kType);
    return Qualified(parent->scope, is_beside ? "" : parent->name);
  }

  std::optional<Definition> Define(const Rule& rule, const Step& step) {
    TSNode owner = step.node;  // Of the body.
    const Rule* value = nullptr;
    for (const std::string_view field : {"value", "right", "type"}) {
      const TSNode child = Field(step.node, field);
      if (!value && (value = RoleOf(child).value)) owner = child;
    }
    const TSNode body = Field(owner, "body");
    const Step& outermost = Outermost();
    if ((rule.when == When::kWithBody && !Exists(body)) ||
        (rule.when == When::kNotLocal && step.local && !value) ||
        (rule.when == When::kGivenValue && !value) ||
        (rule.when == When::kWrapped && &outermost == &path_.back())) {
      return std::nullopt;
    }
    Name name = NameOf(step.node, text_);
    if (name.name.empty() && rule.when != When::kEvenUnnamed && rule.when != When::kWrapped) {
      return std::nullopt;
    }

    Definition definition = {.kind = value ? value->kind : rule.kind, .name = std::move(name.name)};
    if (definition.kind == kVariable && name.is_function) definition.kind = kFunction;
    if (definition.kind == kFunction && (HasMethods(step.parent) || !name.qualifier.empty())) {
      definition.kind = kMethod;
    }
    definition.scope = Qualified(ScopeIn(step.parent, rule), name.qualifier);
    definition.has_body = Exists(body) || value;
    SetExtents(outermost, body, definition);
    definition.signature = Signature(definition.code.begin_byte, owner, body, text_);
    if (!Exists(body) && !IsCallable(definition.kind)) {
      const std::string_view code = definition.code.In(text_);
      const size_t first_line = CutAtCharacter(code, definition.signature.size()).find('\n');
      if (first_line != code.npos) definition.signature = code.substr(0, first_line);
    }
    return definition;
  }

  void SetExtents(const Step& outermost, TSNode body, Definition& definition) {
    Extent all = ExtentOf(outermost.node, text_);
    if (text_.substr(all.end_byte).starts_with(';')) ++all.end_byte;
    const Lead& lead = outermost.lead;
    definition.code = Spanning(ExtentOf(FirstTokenOfCode(outermost.node), text_), all);
    if (definition.code.begin_byte > all.end_byte) definition.code = all;
    definition.decorated = Spanning(lead.decorators.value_or(all), all);
    definition.whole = Spanning(lead.comments.value_or(definition.decorated), all);
    definition.doc = lead.comments.value_or(Extent{});
    if (grammar_.has_docstrings && Exists(body)) {
      const TSNode first = ts_node_named_child(body, 0);
      if (TypeOf(first) == "expression_statement" && TypeOf(ts_node_child(first, 0)) == "string") {
        definition.doc = ExtentOf(first, text_);
      }
    }
  }

  const Grammar& grammar_;
  std::string_view text_;
  std::vector<std::optional<Role>> roles_;  // By symbol.
  std::vector<Step> path_;
  Lead lead_;
  bool after_comma_ = false;
  std::string file_scope_;
  std::vector<Definition> outline_;
};

}  // namespace

std::optional<std::vector<Definition>> Outline(const Language& language, std::string_view text,
                                               const ParseLimits& limits) {
  const Tree tree = language.grammar->has_preprocessor && text.size() <= limits.max_bytes
                        ? Parse(language, WithoutAnnotations(text), limits)
                        : Parse(language, text, limits);
  if (!tree) return std::nullopt;
  return Outliner(*language.grammar, text).Run(ts_tree_root_node(tree.get()));
}

}  // namespace caret
