#include "context/gather.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "context/definitions.h"
#include "context/names.h"
#include "edit/words.h"

namespace caret {
namespace {

constexpr size_t kMostParsedBytes = 1'000'000;
constexpr size_t kMostFocusBytes = 64'000;
// In a shorter file, a region is best understood with no more than the user chose to show.
constexpr size_t kLongFileLines = 200;
constexpr size_t kMostPlaces = 2;     // Of a name that is not imported.
constexpr size_t kMostNamesakes = 3;  // Overloads, or a prototype and its body.
constexpr size_t kLongestWholeLines = 40;
constexpr int kSimilarHits = 12;
constexpr size_t kSimilarPieces = 3;
constexpr size_t kQueryBytes = 1000;
constexpr double kLeastLikeness = 0.2;
constexpr size_t kRecentPieces = 3;
constexpr size_t kRecentTried = 20;

bool IsMember(const Definition& definition) {
  return definition.kind == DefinitionKind::kMethod ||
         (definition.kind == DefinitionKind::kVariable && !definition.scope.empty());
}

bool IsTestFile(std::string_view path) {
  const std::vector<std::string> stems = Stems(path);
  return std::ranges::any_of(stems, [](const auto& stem) { return IsAmong(stem, "test mock"); });
}

class Gatherer {
 public:
  Gatherer(ContextFiles& files, const ContextFocus& focus, const GatherSources& sources,
           std::stop_token stop)
      : files_(files),
        focus_(focus),
        sources_(sources),
        stop_(std::move(stop)),
        family_(FamilyOf(focus.file->language())),
        imports_(*focus.file) {
    for (const LineRange range : focus.lines) code_ += JoinLines(Slice(focus.file->lines(), range));
    code_.resize(std::min(code_.size(), kMostFocusBytes));
  }

  void AddDefinitions() {
    // Prose and settings use no names, but the user's words about them may.
    std::vector<NameInUse> names = NamesInUse(family_.empty() ? "" : code_, focus_.words, imports_);
    std::erase_if(names, [&](const NameInUse& name) { return AddOwnDefinitions(name); });
    if (names.empty()) return;
    DefinitionSearch search{.near = path(),
                            .first = imports_.Guesses(),
                            .others = sources_.nearby,
                            .index = sources_.index,
                            .family = family_,
                            .most_parsed_bytes = kMostParsedBytes};
    for (const NameInUse& name : names) search.names.push_back(name.name);
    const auto found = FindDefinitions(files_, std::move(search), stop_);
    for (size_t i = 0; i < names.size(); ++i) Choose(names[i], found[i]);
  }

  void AddSimilarCode() {
    if (sources_.index == nullptr || family_.empty()) return;
    SearchResult result;
    try {
      Progress silent;
      result = sources_.index->Search(
          {.text = code_.substr(0, code_.rfind('\n', kQueryBytes)).substr(0, kQueryBytes),
           .limit = kSimilarHits,
           .near = path()},
          silent, stop_);
    } catch (const Error&) {
      return;
    }
    size_t added = 0;
    for (const SearchHit& hit : result.hits) {
      const SharedText file = ReadKin(hit.path);
      if (!file || hit.start_line < 1 || hit.start_line > hit.end_line ||
          std::cmp_greater(hit.end_line, file->lines().size())) {
        continue;
      }
      const LineRange lines = {static_cast<size_t>(hit.start_line - 1),
                               static_cast<size_t>(hit.end_line)};
      if (Likeness(JoinLines(Slice(file->lines(), lines)), code_) < kLeastLikeness) continue;
      pieces_.push_back({.source = file,
                         .whole = lines,
                         .priority = PiecePriority::kSimilar,
                         .change = PieceChange::kWithEachEdit,
                         .reason = "similar code"});
      if (++added == kSimilarPieces) return;
    }
  }

  void AddRecentFiles() {
    size_t added = 0;
    for (size_t i = 0; i < std::min(sources_.recent.size(), kRecentTried); ++i) {
      const SharedText file = ReadKin(sources_.recent[i]);
      if (!file || file->definitions().empty()) continue;
      ContextPiece piece = PieceOfFile(file);
      piece.outline_at_most = piece.whole.size() > kLongestWholeLines;
      piece.priority = PiecePriority::kRecent;
      piece.change = PieceChange::kWithEachEdit;
      piece.reason = "changed lately";
      pieces_.push_back(std::move(piece));
      if (++added == kRecentPieces) return;
    }
  }

  std::vector<ContextPiece> Finish(PiecePriority least) && {
    std::erase_if(pieces_, [&](const ContextPiece& piece) { return piece.priority < least; });
    std::ranges::stable_sort(pieces_, std::greater(), &ContextPiece::priority);
    return std::move(pieces_);
  }

 private:
  const std::string& path() const { return focus_.file->title(); }

  // Another file of the same language family, or null.
  SharedText ReadKin(const std::string& other) const {
    const bool is_kin = !family_.empty() && FamilyOf(LanguageFor(other, "")) == family_;
    return is_kin && other != path() ? ReadIfSuitable(files_, other) : nullptr;
  }

  // False if the file does not define the name.
  bool AddOwnDefinitions(const NameInUse& name) {
    // `const x = require(...)` only brings it in.
    if (imports_.Names(name.name)) return false;
    std::vector<const Definition*> own = DefinitionsNamed(*focus_.file, name.name);
    own.resize(std::min(own.size(), kMostNamesakes));
    for (const Definition* definition : own) {
      const LineRange lines = {definition->whole.begin_line, definition->whole.end_line};
      const auto overlaps = [&](LineRange range) { return range.Overlaps(lines); };
      if (name.is_sure && focus_.file->lines().size() > kLongFileLines &&
          std::ranges::none_of(focus_.lines, overlaps)) {
        Add(name, {focus_.file, definition}, PiecePriority::kImported);
      }
    }
    return !own.empty();
  }

  void Choose(const NameInUse& name, std::vector<FoundDefinition> found) {
    std::erase_if(found, [&](const FoundDefinition& place) {
      const Definition& definition = *place.definition;
      // In these languages a member is never used by its name alone.
      const bool needs_dot = IsMember(definition) && IsAmong(family_, "python javascript go");
      return place.file->title() == path() || definition.kind == DefinitionKind::kModule ||
             (needs_dot && !name.is_member && !name.in_words);
    });
    const auto is_imported = [&](const FoundDefinition& place) {
      return imports_.Covers(place.file->title());
    };
    PiecePriority priority = name.is_sure ? PiecePriority::kImported : PiecePriority::kPossible;
    if (std::ranges::any_of(found, is_imported)) {
      std::erase_if(found, std::not_fn(is_imported));
    } else {
      std::erase_if(found, [&](const FoundDefinition& place) {
        return IsTestFile(place.file->title()) && !IsTestFile(path());
      });
      std::set<const ContextText*> places;
      for (const FoundDefinition& place : found) places.insert(place.file.get());
      if (places.size() > kMostPlaces || !name.is_sure) return;
      // A member may be of any library's type, and an import may be of a library's namesake.
      const bool doubtful = (places.size() > 1 && family_ != "c") ||
                            (!name.in_words && (name.is_member || imports_.Names(name.name)));
      priority = doubtful ? PiecePriority::kPossible : PiecePriority::kLikely;
    }
    found.resize(std::min(found.size(), kMostNamesakes));
    for (const FoundDefinition& place : found) Add(name, place, priority);
  }

  void Add(const NameInUse& name, const FoundDefinition& place, PiecePriority priority) {
    ContextPiece piece = PieceOfDefinition(place.file, *place.definition);
    piece.outline_at_most = piece.whole.size() > kLongestWholeLines && !name.in_words;
    piece.priority =
        name.in_words && priority >= PiecePriority::kLikely ? PiecePriority::kNamed : priority;
    piece.change = name.in_code ? PieceChange::kWithCode : PieceChange::kWithWords;
    piece.reason = "defines " + name.name;
    pieces_.push_back(std::move(piece));
  }

  ContextFiles& files_;
  const ContextFocus& focus_;
  const GatherSources& sources_;
  std::stop_token stop_;
  std::string_view family_;
  ImportList imports_;
  std::string code_;
  std::vector<ContextPiece> pieces_;
};

}  // namespace

std::vector<ContextPiece> GatherContext(ContextFiles& files, const ContextFocus& focus,
                                        const GatherSources& sources, PiecePriority least,
                                        const std::stop_token& stop) {
  Gatherer gatherer(files, focus, sources, stop);
  gatherer.AddDefinitions();
  if (least <= PiecePriority::kSimilar) gatherer.AddSimilarCode();
  if (least <= PiecePriority::kRecent) gatherer.AddRecentFiles();
  return std::move(gatherer).Finish(least);
}

}  // namespace caret
