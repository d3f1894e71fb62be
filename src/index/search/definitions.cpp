#include "index/search/definitions.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "base/ascii.h"
#include "index/search/path_rules.h"
#include "index/search/rough_outline.h"
#include "index/search/word_query.h"

namespace caret {
namespace {

// Better first.
enum class Fit : uint8_t { kExact, kOtherCase, kAtEdge, kInside };

// What is declared in many places comes after what is defined in one.
int Standing(const SymbolHit& hit) {
  if (hit.kind == DefinitionKind::kImplementation || hit.kind == DefinitionKind::kModule) return 2;
  if (hit.kind == DefinitionKind::kVariable) return hit.scope.empty() ? 1 : 4;
  if (hit.kind == DefinitionKind::kMacro) return 1;
  return IsCallableKind(hit.kind) && !hit.has_body ? 3 : 0;
}

// Whether `scope` ends with the names of `wanted`.
bool EndsWithNames(std::string_view scope, std::string_view wanted) {
  return scope.ends_with(wanted) && (wanted.empty() || scope.size() == wanted.size() ||
                                     scope[scope.size() - wanted.size() - 1] == '.');
}

// The file as Python or Rust would name it: "shop.cart" for shop/cart.py and shop/cart/mod.rs.
std::string ModuleOf(std::string_view path) {
  path = path.substr(0, path.find('.', path.rfind('/') + 1));
  for (const std::string_view index : {"/__init__", "/mod", "/index"}) {
    if (path.ends_with(index)) path.remove_suffix(index.size());
  }
  std::string module(path);
  std::ranges::replace(module, '/', '.');
  return module;
}

class DefinitionFinder {
 public:
  DefinitionFinder(std::string_view name, const SymbolQuery& query)
      : query_(query), wanted_(SplitQualifiedName(name)), folded_(AsciiLower(wanted_.name)) {}

  void Search(const CoveredSegment& covered, ChunkReader& reader) {
    if (folded_.empty() || folded_.find('\0') != folded_.npos) return;
    const WordSegment segment(*covered.segment);
    const auto consider = [&](const auto& key, const auto& key_of) {
      const auto [begin, end] =
          segment.Between<DefinitionRecord>(kDefinitionSection, key, key, key_of);
      for (const DefinitionRecord& record :
           covered.segment->Items<DefinitionRecord>(kDefinitionSection, begin, end - begin)) {
        Consider(covered, segment, record);
      }
    };
    if (query_.match == NameMatch::kExact) {
      consider(folded_, [&](const DefinitionRecord& record) {
        return AsciiLower(segment.Label(record.name, kDefinedNameSection));
      });
    } else {
      const std::span<const char> stored = covered.segment->Items<char>(kDefinedNameSection);
      const std::string names = AsciiLower({stored.data(), stored.size()});
      for (size_t at = 0; (at = names.find(folded_, at)) != names.npos; at = names.find('\0', at)) {
        consider(names.rfind('\0', at) + 1, std::mem_fn(&DefinitionRecord::name));
      }
    }
    SearchBulk(covered, segment, reader);
  }

  std::vector<SymbolHit> Finish() && {
    Trim();
    std::vector<SymbolHit> hits;
    for (Entry& entry : entries_) hits.push_back(std::move(entry.hit));
    return hits;
  }

 private:
  struct Entry {
    std::tuple<Fit, bool, int, PathSort, float, size_t> order;
    SymbolHit hit;
  };

  void Consider(const CoveredSegment& covered, const WordSegment& segment,
                const DefinitionRecord& record) {
    if (record.ordinal >= covered.paths.size() || record.kind > DefinitionKind::kMacro) {
      segment.Damaged();
    }
    const int line = static_cast<int>(record.name_line);
    for (const std::string& path : covered.paths[record.ordinal]) {
      Consider({path, line - record.lead_lines, static_cast<int>(record.end_line), line,
                record.kind, std::string(segment.Label(record.name, kDefinedNameSection)),
                std::string(segment.Label(record.scope)), record.has_body != 0});
    }
  }

  // Tables of macros would be most of the names in a kernel, so only their postings list them.
  void SearchBulk(const CoveredSegment& covered, const WordSegment& segment, ChunkReader& reader) {
    const TermKey key = KeyOfWhole(TextParts(wanted_.name));
    segment.ForEachPosting(segment.Postings({key, key}), [&](uint32_t chunk, uint8_t posting) {
      if (!(posting & Posting::kDeclared) || segment.RoleOf(chunk) != ChunkRole::kBulk) return;
      const int first_line = static_cast<int>(segment.Chunk(chunk).start_line);
      for (const std::string& path : covered.paths[segment.OrdinalOf(chunk)]) {
        for (const Definition& macro : OutlineByIndentation(reader.Read(segment, chunk, path))) {
          if (AsciiLower(macro.name) != folded_) continue;
          const int line = first_line + static_cast<int>(macro.code.begin_line);
          Consider({path, line, first_line + static_cast<int>(macro.code.end_line) - 1, line,
                    macro.kind, macro.name});
        }
      }
    });
  }

  bool InScope(const SymbolHit& hit) const {
    if (wanted_.scope.empty()) return true;
    const auto fits = [&](const std::string& scope) {
      return query_.match == NameMatch::kExact
                 ? EndsWithNames(scope, wanted_.scope)
                 : EndsWithNames(AsciiLower(scope), AsciiLower(wanted_.scope));
    };
    // In Go and Java the folder is the package.
    const std::string folder = ModuleOf(hit.path.substr(0, hit.path.rfind('/')));
    return fits(DottedName(ModuleOf(hit.path), hit.scope)) || fits(DottedName(folder, hit.scope));
  }

  void Consider(SymbolHit hit) {
    const std::string folded = AsciiLower(hit.name);
    const Fit fit = hit.name == wanted_.name                                   ? Fit::kExact
                    : folded == folded_                                        ? Fit::kOtherCase
                    : folded.starts_with(folded_) || folded.ends_with(folded_) ? Fit::kAtEdge
                                                                               : Fit::kInside;
    if ((fit != Fit::kExact && query_.match == NameMatch::kExact) || !InScope(hit)) return;
    const PathSort sort = hit.path == query_.near ? PathSort::kPlain : SortOfPath(hit.path);
    entries_.push_back({{fit, sort == PathSort::kTest, Standing(hit), sort,
                         -Nearness(hit.path, query_.near), hit.name.size()},
                        std::move(hit)});
    if (std::ssize(entries_) > 1000 + 2 * int64_t{query_.limit}) Trim();
  }

  void Trim() {
    std::ranges::sort(entries_, {}, [](const Entry& entry) {
      return std::tie(entry.order, entry.hit.path, entry.hit.name_line, entry.hit.name,
                      entry.hit.scope);
    });
    entries_.resize(std::min<size_t>(entries_.size(), std::max(query_.limit, 0)));
  }

  const SymbolQuery& query_;
  QualifiedName wanted_;
  std::string folded_;
  std::vector<Entry> entries_;
};

}  // namespace

std::vector<SymbolHit> FindDefinitionsOf(std::string_view name, const SymbolQuery& query,
                                         const Coverage& coverage, ChunkReader& reader) {
  DefinitionFinder finder(name, query);
  for (const auto& covered : coverage.segments()) {
    if (covered->live_bytes > 0) finder.Search(*covered, reader);
  }
  return std::move(finder).Finish();
}

}  // namespace caret
