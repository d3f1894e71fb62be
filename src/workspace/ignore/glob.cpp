#include "workspace/ignore/glob.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/error.h"

namespace caret {
namespace {

using ByteSet = std::bitset<256>;

constexpr int kMaxBraceDepth = 32;

struct Piece;
using Pieces = std::vector<Piece>;

struct Piece {
  enum class Kind : uint8_t {
    kByte,
    kOneOf,
    kStar,
    kFolders,   // **/
    kAnything,  // The ** of a final /**.
    kChoice,
  };
  Kind kind;
  char byte = 0;
  ByteSet set = {};
  std::vector<Pieces> choices = {};
};

ByteSet NameBytes() { return ByteSet().set().reset('/'); }

class GlobParser {
 public:
  GlobParser(std::string_view pattern, GlobSyntax syntax)
      : pattern_(pattern), rest_(pattern), syntax_(syntax) {}

  // Up to the end of the pattern or, within braces, of this choice.
  Pieces Sequence(int depth) {
    Pieces pieces;
    while (!AtEnd(depth)) {
      const char byte = Next();
      if (byte == '?') {
        pieces.push_back({.kind = Piece::Kind::kOneOf, .set = NameBytes()});
      } else if (byte == '*') {
        Stars(pieces, depth);
      } else if (byte == '[' && !saw_lone_bracket_) {
        pieces.push_back(Class());
      } else if (byte == '{') {
        pieces.push_back(Choice(depth + 1));
      } else if (byte == '}') {
        throw Bad("a } has no {; write \\} for the character");
      } else if (byte == '\\') {
        if (rest_.empty()) throw Bad("it ends with a \\");
        pieces.push_back(Literal(Next()));
      } else {
        pieces.push_back(Literal(byte));
      }
    }
    return pieces;
  }

 private:
  Error Bad(std::string_view reason) const {
    return Error(Code::kBadInput, "bad glob '{:.200}': {}", pattern_, reason);
  }

  bool AtEnd(int depth) const {
    return rest_.empty() || (depth > 0 && (rest_[0] == ',' || rest_[0] == '}'));
  }

  char Next() {
    const char byte = rest_[0];
    rest_.remove_prefix(1);
    return byte;
  }

  bool Skip(char byte) { return rest_.starts_with(byte) && Next() == byte; }

  ByteSet Folded(ByteSet set) const {
    for (int upper = 'A'; syntax_.ignore_case && upper <= 'Z'; ++upper) {
      const int lower = upper - 'A' + 'a';
      if (set[upper] || set[lower]) set.set(upper).set(lower);
    }
    return set;
  }

  Piece Literal(char byte) const {
    if (syntax_.ignore_case) {
      const ByteSet cases = Folded(ByteSet().set(static_cast<uint8_t>(byte)));
      if (cases.count() > 1) return {.kind = Piece::Kind::kOneOf, .set = cases};
    }
    return {.kind = Piece::Kind::kByte, .byte = byte};
  }

  // Two stars cross folders only where they are a whole part of the path.
  void Stars(Pieces& pieces, int depth) {
    const bool after_folders = !pieces.empty() && pieces.back().kind == Piece::Kind::kFolders;
    const bool starts_part = pieces.empty() || after_folders || pieces.back().byte == '/';
    if (!Skip('*') || !starts_part) {
      pieces.push_back({Piece::Kind::kStar});
    } else if (Skip('/') || (pieces.empty() && rest_.empty())) {
      if (!after_folders) pieces.push_back({Piece::Kind::kFolders});
    } else if (AtEnd(depth) && !pieces.empty()) {
      if (after_folders && pieces.size() == 1) return;
      if (after_folders) pieces.pop_back();
      pieces.push_back({Piece::Kind::kAnything});
    } else {
      pieces.push_back({Piece::Kind::kStar});
    }
  }

  Piece Class() {
    const size_t first = rest_.starts_with('!') || rest_.starts_with('^') ? 1 : 0;
    const size_t close = rest_.find(']', first + 1);
    if (close == std::string_view::npos) {
      if (!syntax_.lone_bracket_ok) throw Bad("a [ is never closed; write \\[ for the character");
      saw_lone_bracket_ = true;
      return Literal('[');
    }
    const std::string_view members = rest_.substr(first, close - first);
    rest_.remove_prefix(close + 1);
    ByteSet set;
    uint8_t low = 0;
    for (size_t i = 0; i < members.size(); ++i) {
      if (members[i] != '-' || i == 0 || i + 1 == members.size()) {
        low = members[i];
        set.set(low);
        continue;
      }
      const uint8_t high = members[++i];
      if (high < low) throw Bad("a range in [ ] runs backwards");
      for (int byte = low; byte <= high; ++byte) set.set(byte);
    }
    return {.kind = Piece::Kind::kOneOf, .set = first == 1 ? ~Folded(set) : Folded(set)};
  }

  Piece Choice(int depth) {
    if (depth > kMaxBraceDepth) throw Bad("its braces nest more than 32 deep");
    Piece choice{Piece::Kind::kChoice};
    do {
      // ripgrep drops an empty choice: a{,b} does not fit "a".
      if (Pieces pieces = Sequence(depth); !std::ranges::all_of(pieces, IsEmptyChoice)) {
        choice.choices.push_back(std::move(pieces));
      }
    } while (Skip(','));
    if (!Skip('}')) throw Bad("a { is never closed; write \\{ for the character");
    return choice;
  }

  static bool IsEmptyChoice(const Piece& piece) {
    return piece.kind == Piece::Kind::kChoice && piece.choices.empty();
  }

  std::string_view pattern_;
  std::string_view rest_;
  GlobSyntax syntax_;
  bool saw_lone_bracket_ = false;
};

bool IsByte(const Piece& piece) { return piece.kind == Piece::Kind::kByte; }

bool MayTakeSlash(const Piece& piece) {
  return piece.kind == Piece::Kind::kFolders || piece.kind == Piece::Kind::kAnything ||
         piece.byte == '/' || piece.set['/'] ||
         std::ranges::any_of(piece.choices, [](const Pieces& pieces) {
           return std::ranges::any_of(pieces, MayTakeSlash);
         });
}

}  // namespace

class PathGlob::Compiler {
 public:
  explicit Compiler(PathGlob& glob) : glob_(glob) {}

  void Compile(std::span<const Piece> pieces) {
    if (!pieces.empty() && pieces.front().kind == Piece::Kind::kFolders) {
      if (pieces.size() == 1) return Take(State::Kind::kRepeat, ByteSet().set());
      glob_.any_folder_ = std::ranges::none_of(pieces.subspan(1), MayTakeSlash);
      if (glob_.any_folder_) pieces = pieces.subspan(1);
    }
    for (; !pieces.empty() && IsByte(pieces.front()); pieces = pieces.subspan(1)) {
      glob_.prefix_ += pieces.front().byte;
    }
    for (; !pieces.empty() && IsByte(pieces.back()); pieces = pieces.first(pieces.size() - 1)) {
      glob_.suffix_ += pieces.back().byte;
    }
    std::ranges::reverse(glob_.suffix_);
    if (pieces.empty()) glob_.suffix_.swap(glob_.prefix_);

    std::string run;
    for (const Piece& piece : pieces) {
      Emit(piece);
      if (IsByte(piece)) {
        run += piece.byte;
      } else {
        if (run.size() > glob_.needle_.size()) glob_.needle_ = run;
        run.clear();
      }
    }
  }

 private:
  size_t Add(State::Kind kind, uint32_t value = 0) {
    glob_.states_.push_back({kind, value});
    return glob_.states_.size() - 1;
  }

  void Take(State::Kind kind, const ByteSet& set) {
    Add(kind, glob_.sets_.size());
    glob_.sets_.push_back(set);
  }

  void LeadHere(size_t state) { glob_.states_[state].value = glob_.states_.size(); }

  void Emit(const Piece& piece) {
    switch (piece.kind) {
      case Piece::Kind::kByte:
        Add(State::Kind::kByte, static_cast<uint8_t>(piece.byte));
        return;
      case Piece::Kind::kOneOf:
        return Take(State::Kind::kSet, piece.set);
      case Piece::Kind::kStar:
        return Take(State::Kind::kRepeat, NameBytes());
      case Piece::Kind::kAnything:
        return Take(State::Kind::kRepeat, ByteSet().set());
      case Piece::Kind::kFolders: {
        const size_t none = Add(State::Kind::kFork);
        Take(State::Kind::kRepeat, ByteSet().set());
        Add(State::Kind::kByte, '/');
        return LeadHere(none);
      }
      case Piece::Kind::kChoice:
        return EmitChoice(piece.choices);
    }
  }

  void EmitChoice(const std::vector<Pieces>& choices) {
    std::vector<size_t> exits;
    for (const Pieces& choice : choices) {
      const bool last = &choice == &choices.back();
      const size_t fork = last ? 0 : Add(State::Kind::kFork);
      for (const Piece& piece : choice) Emit(piece);
      if (last) break;
      exits.push_back(Add(State::Kind::kJump));
      LeadHere(fork);
    }
    for (const size_t exit : exits) LeadHere(exit);
  }

  PathGlob& glob_;
};

PathGlob::PathGlob(std::string_view pattern, GlobSyntax syntax) {
  if (pattern.size() > kMaxGlobBytes) {
    throw Error(Code::kBadInput, "bad glob '{:.40}...': it is longer than {} bytes", pattern,
                kMaxGlobBytes);
  }
  Compiler(*this).Compile(GlobParser(pattern, syntax).Sequence(0));
}

bool PathGlob::Matches(std::string_view path) const {
  if (!path.ends_with(suffix_)) return false;
  if (any_folder_) path.remove_prefix(path.rfind('/') + 1);
  if (path.size() < prefix_.size() + suffix_.size() || !path.starts_with(prefix_)) return false;
  path = path.substr(prefix_.size(), path.size() - prefix_.size() - suffix_.size());
  if (states_.empty()) return path.empty();
  return path.find(needle_) != std::string_view::npos && Run(path);
}

// Follows all live states at once. Steps that take no byte lead only forward, so one pass over the
// states for each byte settles them.
bool PathGlob::Run(std::string_view middle) const {
  const size_t count = states_.size() + 1;
  std::array<uint8_t, 128> few{};
  std::vector<uint8_t> many(2 * count > few.size() ? 2 * count : 0);
  uint8_t* live = many.empty() ? few.data() : many.data();
  uint8_t* next = live + count;
  live[0] = 1;
  for (size_t at = 0;; ++at) {
    const bool ended = at == middle.size();
    const uint8_t byte = ended ? 0 : middle[at];
    bool any = false;
    for (size_t i = 0; i < states_.size(); ++i) {
      if (std::exchange(live[i], 0) == 0) continue;
      const auto [kind, value] = states_[i];
      if (kind == State::Kind::kFork || kind == State::Kind::kJump) live[value] = 1;
      if (kind == State::Kind::kFork || kind == State::Kind::kRepeat) {
        live[i + 1] = 1;
        if (kind == State::Kind::kRepeat && sets_[value][byte]) next[i] = any = true;
      } else if (kind == State::Kind::kByte ? value == byte
                                            : kind == State::Kind::kSet && sets_[value][byte]) {
        next[i + 1] = any = true;
      }
    }
    const bool accepted = std::exchange(live[count - 1], 0) != 0;
    if (ended || !any) return ended && accepted;
    std::swap(live, next);
  }
}

}  // namespace caret
