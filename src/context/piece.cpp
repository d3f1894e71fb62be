#include "context/piece.h"

#include <algorithm>

#include "base/utf8.h"

namespace caret {
namespace {

constexpr ParseLimits kParseLimits = {.max_bytes = size_t{1} << 20,
                                      .max_time = std::chrono::milliseconds(500)};
constexpr size_t kMostSignatureLines = 12;
constexpr size_t kMostCommentLines = 6;

std::string Cleaned(std::string_view bytes) {
  std::string text = WithUnixEndings(bytes);
  std::erase(text, '\0');
  if (!text.empty() && text.back() != '\n') text += '\n';
  return IsValidUtf8(text) ? text : ReplaceInvalidUtf8(text);
}

bool IsCallable(const Definition& definition) {
  return definition.kind == DefinitionKind::kFunction || definition.kind == DefinitionKind::kMethod;
}

LineRange LinesOf(const Extent& extent) { return {extent.begin_line, extent.end_line}; }

// Until the brackets of the first line have closed.
LineRange SignatureLines(const ContextText& file, const Definition& definition) {
  const size_t first = definition.code.begin_line;
  const size_t limit = std::min(definition.code.end_line, first + kMostSignatureLines);
  size_t end = first;
  for (ptrdiff_t open = 0; end < limit && (end == first || open > 0); ++end) {
    const std::string_view line = file.lines()[end];
    open += std::ranges::count(line, '(') - std::ranges::count(line, ')');
  }
  return {first, end};
}

void AddSignatures(const ContextText& file, const std::vector<Definition>& definitions,
                   std::vector<LineRange>& lines) {
  for (const Definition& definition : definitions) {
    lines.push_back(SignatureLines(file, definition));
    if (!IsCallable(definition)) AddSignatures(file, definition.children, lines);
  }
}

void AddNamed(const std::vector<Definition>& definitions, std::string_view dotted,
              std::vector<const Definition*>& found) {
  for (const Definition& definition : definitions) {
    if (!definition.name.empty() && dotted.ends_with(definition.name) &&
        ('.' + definition.scope + '.' + definition.name).ends_with(dotted)) {
      found.push_back(&definition);
    } else if (!IsCallable(definition)) {
      AddNamed(definition.children, dotted, found);
    }
  }
}

}  // namespace

ContextText::ContextText(std::string title, std::string_view text)
    : ContextText(std::move(title), text, "") {
  language_ = LanguageFor(title_, text_);
  if (language_ != nullptr) fence_label_ = language_->name;
}

ContextText::ContextText(std::string title, std::string_view text, std::string_view fence_label)
    : title_(std::move(title)),
      text_(Cleaned(text)),
      lines_(SplitLines(text_)),
      fence_label_(fence_label) {}

const std::vector<Definition>& ContextText::definitions() const {
  if (!definitions_ && language_ != nullptr) {
    definitions_ = Outline(*language_, text_, kParseLimits);
  }
  return definitions_ ? *definitions_ : definitions_.emplace();
}

ContextPiece PieceOfFile(const SharedText& file) {
  ContextPiece piece{.source = file, .whole = file->all()};
  AddSignatures(*file, file->definitions(), piece.outline);
  return piece;
}

ContextPiece PieceOfDefinition(const SharedText& file, const Definition& definition) {
  ContextPiece piece{.source = file, .whole = LinesOf(definition.whole)};
  piece.outline.push_back({definition.decorated.begin_line, SignatureLines(*file, definition).end});
  LineRange comment = LinesOf(definition.doc);
  comment.end = std::min(comment.end, comment.begin + kMostCommentLines);
  piece.outline.push_back(comment);
  if (!IsCallable(definition)) AddSignatures(*file, definition.children, piece.outline);
  return piece;
}

std::vector<const Definition*> DefinitionsNamed(const ContextText& file, std::string_view name) {
  std::string dotted = ".";
  for (const char byte : name) {
    if (byte != ':') {
      dotted += byte;
    } else if (dotted.back() != '.') {
      dotted += '.';
    }
  }
  std::vector<const Definition*> found;
  AddNamed(file.definitions(), dotted, found);
  return found;
}

}  // namespace caret
