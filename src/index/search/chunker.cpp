// Three steps: the outline divides the lines into pieces; small neighbours are joined; and what is
// too large is split where the code is shallowest.
#include "index/search/chunker.h"

#include <algorithm>

#include "base/ascii.h"
#include "edit/lines.h"
#include "edit/words.h"
#include "index/search/clean_text.h"

namespace caret {
namespace {

constexpr size_t kMaxFunctionBytes = 2'400;
constexpr size_t kMaxTextBytes = 1'400;
constexpr size_t kMaxJoinedBytes = 800;
constexpr size_t kMaxSmallBytes = 240;  // Smaller declarations join their neighbours.
constexpr size_t kMaxTinyBytes = 64;    // And so do smaller functions.

bool IsFunction(const Definition& definition) {
  return IsCallableKind(definition.kind) && definition.has_body;
}

bool IsType(const Definition& definition) {
  return !IsCallableKind(definition.kind) && definition.kind != DefinitionKind::kVariable &&
         definition.kind != DefinitionKind::kMacro && definition.has_body;
}

bool HoldsFunctions(const Definition& definition) {
  return std::ranges::any_of(definition.children, [](const Definition& child) {
    return IsFunction(child) || HoldsFunctions(child);
  });
}

bool IsTest(const Definition& definition) {
  return definition.name == "tests" || definition.scope == "tests" ||
         definition.scope.starts_with("tests.") || definition.scope == "test";
}

bool IsMostlyImports(std::string_view text) {
  size_t imports = 0;
  size_t others = 0;
  while (!text.empty()) {
    const std::string_view line = TrimAscii(TakeLine(text));
    const std::string_view word = FirstWord(line);
    if (IsAmong(word, "import from use using require require_relative package __all__") ||
        line.starts_with("#include") || line.starts_with("pub use ") ||
        line.starts_with("export {") || line.starts_with("export *") ||
        line.find("= require(") != line.npos) {
      ++imports;
    } else if (!word.empty() && line.find(' ') != line.npos) {
      ++others;
    }
  }
  return imports > 2 * others;
}

class Chunker {
 public:
  Chunker(std::string_view text, TextSort sort) : text_(text), sort_(sort) {
    for (std::string_view rest = text; !rest.empty(); TakeLine(rest)) {
      starts_.push_back(text.size() - rest.size());
    }
    starts_.push_back(text.size());
  }

  std::vector<TextChunk> Run(const std::vector<Definition>& outline) && {
    Divide(outline, {0, starts_.size() - 1}, nullptr);
    for (const Stretch& piece : pieces_) Split(piece);
    return std::move(chunks_);
  }

 private:
  struct Stretch {
    LineRange lines;
    const Definition* definition = nullptr;
    const Definition* parent = nullptr;
    bool starts_definition = false;
    bool small = false;
  };

  size_t Bytes(LineRange lines) const { return starts_[lines.end] - starts_[lines.begin]; }
  std::string_view Text(LineRange lines) const {
    return text_.substr(starts_[lines.begin], Bytes(lines));
  }
  std::string_view Line(size_t line) const { return Text({line, line + 1}); }

  LineRange Trimmed(LineRange lines) const {
    while (!lines.empty() && IsBlank(Line(lines.begin))) ++lines.begin;
    while (!lines.empty() && IsBlank(Line(lines.end - 1))) --lines.end;
    return lines;
  }

  void Divide(const std::vector<Definition>& definitions, LineRange lines,
              const Definition* parent) {
    const bool in_function = parent && IsCallableKind(parent->kind);
    size_t done = lines.begin;
    for (const Definition& definition : definitions) {
      const LineRange own = {std::max(definition.whole.begin_line, done),
                             std::min(definition.whole.end_line, lines.end)};
      if (own.begin >= own.end || (in_function && Bytes(own) <= kMaxSmallBytes)) continue;
      AddGap({done, own.begin}, parent, done == lines.begin);
      const bool callable = IsCallableKind(definition.kind);
      if (!definition.children.empty() &&
          (Bytes(own) > kMaxFunctionBytes ||
           (!callable && Bytes(own) > kMaxSmallBytes && HoldsFunctions(definition)) ||
           definition.kind == DefinitionKind::kModule)) {
        Divide(definition.children, own, &definition);
      } else {
        const bool stands_alone =
            sort_ == TextSort::kCode && (IsFunction(definition) || IsType(definition));
        const size_t small =
            stands_alone || sort_ == TextSort::kProse ? kMaxTinyBytes : kMaxSmallBytes;
        Add({own, &definition, parent, true, Bytes(own) <= small});
      }
      done = own.end;
    }
    AddGap({done, lines.end}, parent, done == lines.begin);
  }

  void AddGap(LineRange lines, const Definition* parent, bool first) {
    lines = Trimmed(lines);
    if (lines.empty()) return;
    // A closing brace or an EXPORT_SYMBOL belongs with what precedes it.
    if (!first && !pieces_.empty() && Bytes(lines) <= kMaxTinyBytes &&
        (lines.begin == pieces_.back().lines.end || Words(Text(lines)).size() <= 2)) {
      pieces_.back().lines.end = lines.end;
      return;
    }
    Add({lines, parent, parent, first && parent, !IsMostlyImports(Text(lines))});
  }

  void Add(const Stretch& piece) {
    Stretch* last = pieces_.empty() ? nullptr : &pieces_.back();
    if (!last || !last->small || !piece.small || last->parent != piece.parent ||
        Bytes({last->lines.begin, piece.lines.end}) > kMaxJoinedBytes) {
      pieces_.push_back(piece);
      return;
    }
    last->lines.end = piece.lines.end;
    if (last->definition != last->parent) {
      last->definition = last->parent;
      last->starts_definition = false;
    }
  }

  ChunkRole RoleOf(const Stretch& piece, std::string_view text) const {
    if (sort_ == TextSort::kProse) return ChunkRole::kProse;
    if (sort_ == TextSort::kOther) return ChunkRole::kOther;
    if (sort_ == TextSort::kBulk) return ChunkRole::kBulk;
    const Definition* definition = piece.definition;
    if (definition && IsTest(*definition)) return ChunkRole::kTest;
    if (definition && IsFunction(*definition)) {
      return piece.starts_definition ? ChunkRole::kFunction : ChunkRole::kContinuation;
    }
    if (definition && IsType(*definition) && definition->kind != DefinitionKind::kModule) {
      return piece.starts_definition ? ChunkRole::kType : ChunkRole::kContinuation;
    }
    return IsMostlyImports(text) ? ChunkRole::kImports : ChunkRole::kDeclarations;
  }

  // Where the first chunk of `lines` ends: after a blank line and before a shallow one if it can,
  // leaving neither side very short.
  size_t FirstCut(LineRange lines, size_t max_bytes) const {
    if (Bytes(lines) <= max_bytes) return lines.end;
    size_t best = lines.begin + 1;
    size_t best_cost = SIZE_MAX;
    for (size_t cut = best; cut < lines.end && Bytes({lines.begin, cut}) <= max_bytes; ++cut) {
      const std::string_view line = Line(cut);
      const std::string_view code = Strip(line, " \t", "");
      size_t cost = line.size() - code.size();
      if (IsBlank(code) || code[0] == '}' || code[0] == ')') cost += 100;
      if (!IsBlank(Line(cut - 1))) cost += 20;
      if (std::min(Bytes({lines.begin, cut}), Bytes({cut, lines.end})) < max_bytes / 3) cost += 200;
      if (cost > best_cost) continue;
      best = cut;
      best_cost = cost;
    }
    return best;
  }

  void Split(Stretch piece) {
    const size_t max_bytes = sort_ == TextSort::kBulk                       ? kMaxChunkBytes
                             : sort_ == TextSort::kCode && piece.definition ? kMaxFunctionBytes
                                                                            : kMaxTextBytes;
    while (!(piece.lines = Trimmed(piece.lines)).empty()) {
      const size_t cut = FirstCut(piece.lines, max_bytes);
      const LineRange lines = Trimmed({piece.lines.begin, cut});
      for (size_t begin = starts_[lines.begin]; begin < starts_[lines.end];) {
        const std::string_view text = Shortened(text_.substr(begin, starts_[lines.end] - begin));
        chunks_.push_back({{begin, begin + text.size(), lines.begin, lines.end},
                           RoleOf(piece, text),
                           piece.definition});
        piece.starts_definition = false;
        begin += text.size();
      }
      piece.lines.begin = cut;
    }
  }

  // Between words if it can, and always between characters.
  static std::string_view Shortened(std::string_view line) {
    if (line.size() <= kMaxChunkBytes) return line;
    size_t end = kMaxChunkBytes;
    while (end > kMaxChunkBytes / 2 && IsWordByte(line[end])) --end;
    while ((line[end] & 0xC0) == 0x80) --end;
    return line.substr(0, end);
  }

  std::string_view text_;
  TextSort sort_;
  std::vector<uint32_t> starts_;  // Of each line, and then the end of the text.
  std::vector<Stretch> pieces_;
  std::vector<TextChunk> chunks_;
};

}  // namespace

std::vector<TextChunk> CutIntoChunks(std::string_view text, const FileSurvey& survey) {
  return Chunker(text, survey.sort).Run(survey.outline);
}

}  // namespace caret
