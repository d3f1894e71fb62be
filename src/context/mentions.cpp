#include "context/mentions.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <set>

#include "base/ascii.h"
#include "base/error.h"
#include "context/mention_syntax.h"
#include "edit/words.h"

namespace caret {
namespace {

constexpr size_t kMaxFileBytes = 8'000'000;
constexpr size_t kMostSearchedPaths = 200'000;
constexpr size_t kMostListedFiles = 500;
constexpr size_t kMostFolderPieces = 40;
constexpr size_t kMostDiffPieces = 100;
constexpr size_t kMostSymbolPlaces = 5;
constexpr size_t kMostNamedPaths = 5;

// Decorators, annotations, tags and CSS rules, in lower case.
constexpr std::string_view kPlainWords =
    "abstractmethod after apply author autowired bean before brief cache cached_property "
    "classmethod component contextmanager dataclass deprecated entity example final fixture "
    "import inject injectable input interface keyframes link lru_cache media mock nonnull nullable "
    "output overload override param patch property return returns see since staticmethod "
    "suppresswarnings test throws todo type types wraps";
// Besides those of languages that we parse.
constexpr std::string_view kExtensions =
    "md txt rst json yaml yml toml ini cfg xml html css scss sql proto csv kt swift php lua vue";

bool LooksLikeFile(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot < name.size() &&
         (LanguageFor(name, "") != nullptr || IsAmong(name.substr(dot + 1), kExtensions));
}

// "a.py" for "a.py::test", "a.py#usage" or "a.py的". Empty unless more follows a file's name.
std::string_view FileAtStart(std::string_view name) {
  const auto is_ascii = [](uint8_t byte) { return byte < 0x80; };
  for (size_t end = 1; end < std::min<size_t>(name.size(), PATH_MAX); ++end) {
    const bool may_end = name[end] == ':' || name[end] == '#' || !is_ascii(name[end]);
    if (may_end && is_ascii(name[end - 1]) && LooksLikeFile(name.substr(0, end))) {
      return name.substr(0, end);
    }
  }
  return "";
}

// "Cart.total" for "Cart.total(items". Empty unless it is such a name.
std::string SymbolIn(std::string_view name) {
  name = name.substr(0, name.find('('));
  const auto fits = [](char byte) {
    return IsWordByte(byte) || byte == '.' || byte == ':' || byte == '$';
  };
  return std::string(std::ranges::all_of(name, fits) && !FirstWord(name).empty() ? name : "");
}

class Resolver {
 public:
  Resolver(std::string_view text, ContextFiles& files, const MentionSources& sources)
      : text_(text), files_(files), sources_(sources) {}

  ResolvedMentions Run() {
    size_t done = 0;
    size_t count = 0;
    for (WrittenMention mention : FindWrittenMentions(text_)) {
      if (++count > kMaxMentions) {
        result_.notes.push_back(fmt::format(
            "Only the first {} words that start with @ are read as mentions.", kMaxMentions));
        break;
      }
      const std::optional<Wording> wording = Explained(mention, [&] { return Resolve(mention); });
      if (!wording) continue;
      const std::string before(text_.substr(done, mention.begin - done));
      result_.words += before + wording->for_model;
      result_.own_words += before + wording->own;
      done = mention.end;
    }
    result_.words += text_.substr(done);
    result_.own_words += text_.substr(done);
    for (const WrittenMention& mention : docs_) Explained(mention, [&] { AddDocs(mention); });
    return std::move(result_);
  }

 private:
  struct Wording {
    std::string for_model;
    std::string own;
  };

  std::string Written(const WrittenMention& mention) const {
    return std::string(text_.substr(mention.begin, mention.end - mention.begin));
  }

  template <class Action>
  std::invoke_result_t<Action> Explained(const WrittenMention& mention, const Action& action) {
    try {
      return action();
    } catch (const Error& error) {
      if (error.code() == Code::kInterrupted) throw;
      throw Error(Code::kBadInput, "{:.200}: {}", Written(mention), error.what());
    }
  }

  void Add(const WrittenMention& mention, ContextPiece piece) {
    piece.reason = Written(mention);
    result_.pieces.push_back(std::move(piece));
  }

  // What follows the name of a file that exists is left to the instruction.
  void EndAtFile(WrittenMention& mention) {
    const std::string file(FileAtStart(mention.name));
    if (file.empty() || mention.is_quoted || mention.lines) return;
    const std::string rest = mention.name.substr(file.size());
    if (!Written(mention).ends_with(rest) || files_.Find(mention.name) || !FindPath(file)) return;
    mention.end -= rest.size();
    mention.name = file;
  }

  // Nothing if it is plain text.
  std::optional<Wording> Resolve(WrittenMention& mention) {
    if (mention.kind <= MentionKind::kFile) EndAtFile(mention);
    if (mention.kind == MentionKind::kBare) return ResolveBare(mention);
    if (mention.is_in_code && (mention.is_spaced || mention.name.empty())) return std::nullopt;
    if (mention.kind == MentionKind::kDiff) return AddDiff(mention);
    if (mention.kind == MentionKind::kDocs) return NoteDocs(mention);
    if (mention.name.empty()) return std::nullopt;
    // "Add a @file comment" means no file.
    const bool surely = !mention.is_spaced || mention.is_quoted ||
                        mention.name.find_first_of("./_:") < mention.name.size();
    if (mention.kind == MentionKind::kSymbol) {
      if (AddSymbol(mention, surely)) return Wording{mention.name, mention.name};
      if (surely) throw Error(Code::kNotFound, "no definition of that name was found");
    } else {
      if (const std::optional<FoundPath> found = FindPath(mention.name))
        return AddPath(mention, *found);
      if (surely) throw Error(Code::kNotFound, "there is no such file or folder in the workspace");
    }
    return std::nullopt;
  }

  std::optional<Wording> ResolveBare(const WrittenMention& mention) {
    const std::string& name = mention.name;
    const bool is_file = LooksLikeFile(name) || mention.lines;
    // "@/lib" is an alias in many JavaScript projects.
    if (name.starts_with('/') && !is_file) return Unresolved(mention);
    if (IsAmong(AsciiLower(SymbolIn(name)), kPlainWords)) return std::nullopt;
    const bool may_be_suffix = is_file || mention.is_quoted || name.ends_with('/');
    if (const auto found = may_be_suffix ? FindPath(name) : files_.Find(name)) {
      return AddPath(mention, *found);
    }
    // The '@' stays, as it may be that of a decorator.
    if (!mention.lines && AddSymbol(mention, false)) return Wording{Written(mention), name};
    if (mention.is_in_code) return std::nullopt;
    // "@scope/package/index.js" is no path of ours.
    const size_t slash = name.find('/');
    if (may_be_suffix && (mention.is_quoted || slash >= name.size() - 1 || name[0] == '.' ||
                          name[0] == '/' || files_.Find(name.substr(0, slash)))) {
      throw Error(Code::kNotFound,
                  "there is no such file or folder in the workspace. If it is plain text, put it "
                  "between backticks");
    }
    const bool is_member =
        name[0] >= 'A' && name[0] <= 'Z' && name.find_first_of(".:") < name.size();
    return is_file || is_member || !FileAtStart(name).empty() ? Unresolved(mention) : std::nullopt;
  }

  std::optional<Wording> Unresolved(const WrittenMention& mention) {
    result_.notes.push_back(fmt::format(
        "{} was not found in the workspace, so it stays plain text.", Written(mention)));
    return std::nullopt;
  }

  // As it is written, or else as the end of one listed path.
  std::optional<FoundPath> FindPath(const std::string& name) {
    if (std::optional<FoundPath> found = files_.Find(name)) return found;
    const std::string ending = fmt::format("/{}", Strip(name, "", "/"));
    std::set<std::string> paths;
    for (const std::string& listed : files_.List("", kMostSearchedPaths).paths) {
      const std::string path = '/' + listed;
      if (path.ends_with(ending)) paths.insert(listed);
      if (const size_t at = path.find(ending + '/'); at < path.size()) {
        paths.insert(path.substr(1, at + ending.size()));
      }
    }
    if (paths.empty()) return std::nullopt;
    const std::string& path = *paths.begin();
    if (paths.size() == 1) return FoundPath{std::string(Strip(path, "", "/")), path.ends_with('/')};
    throw Error(Code::kBadInput, "it fits {} paths, such as {}; write more of the one you mean",
                paths.size(),
                fmt::join(paths.begin(),
                          std::next(paths.begin(), std::min(paths.size(), kMostNamedPaths)), ", "));
  }

  Wording AddPath(const WrittenMention& mention, const FoundPath& found) {
    if (found.is_folder) return AddFolder(mention, found.path);
    const SharedText file = files_.Read(found.path, kMaxFileBytes);
    ContextPiece piece = mention.lines ? ContextPiece{file, *mention.lines} : PieceOfFile(file);
    if (mention.lines && (piece.whole.empty() || piece.whole.begin >= file->lines().size())) {
      throw Error(Code::kBadInput, "lines go FIRST-LAST and count from 1, and {} has {}",
                  found.path, file->lines().size());
    }
    if (file->text().empty()) result_.notes.push_back(found.path + " is empty.");
    piece.whole.end = std::min(piece.whole.end, file->lines().size());
    piece.may_cut = true;
    const std::string lines = mention.lines ? fmt::format(" ({})", Describe(piece.whole)) : "";
    Add(mention, std::move(piece));
    return {found.path + lines};
  }

  Wording AddFolder(const WrittenMention& mention, const std::string& folder) {
    FileListing listing = files_.List(folder, kMostSearchedPaths);
    const std::string title = (folder.empty() ? "." : folder) + '/';
    if (listing.paths.empty()) {
      result_.notes.push_back(title + " has no files that are not hidden, ignored or private.");
      return {title};
    }
    const size_t count = listing.paths.size();
    std::ranges::stable_sort(listing.paths, {},
                             [](const std::string& path) { return std::ranges::count(path, '/'); });
    listing.paths.resize(std::min(count, kMostListedFiles));
    std::string text = fmt::format("{}\n", fmt::join(listing.paths, "\n"));
    if (count > kMostListedFiles) {
      text += fmt::format("and {}{} more\n", listing.is_complete ? "" : "over ",
                          count - kMostListedFiles);
    }
    const auto list = std::make_shared<ContextText>("Files in " + title, text, "");
    Add(mention, {.source = list, .whole = list->all(), .may_cut = true});
    size_t added = 0;
    for (const std::string& path : listing.paths) {
      if (LanguageFor(path, "") == nullptr && !LooksLikeFile(path)) continue;
      const SharedText file = ReadIfSuitable(files_, path);
      if (!file) continue;
      ContextPiece piece = PieceOfFile(file);
      piece.priority = PiecePriority::kImplied;
      Add(mention, std::move(piece));
      if (++added == kMostFolderPieces) break;
    }
    return {title};
  }

  bool AddSymbol(const WrittenMention& mention, bool surely) {
    const std::string name = SymbolIn(mention.name);
    if (name.empty()) return false;
    std::vector<FoundDefinition> found = sources_.definitions(name, surely);
    if (found.size() > kMostSymbolPlaces) {
      result_.notes.push_back(fmt::format("{} has many definitions; the nearest {} are used.",
                                          Written(mention), kMostSymbolPlaces));
      found.resize(kMostSymbolPlaces);
    }
    for (const FoundDefinition& place : found) {
      ContextPiece piece = PieceOfDefinition(place.file, *place.definition);
      piece.may_cut = true;
      Add(mention, std::move(piece));
    }
    return !found.empty();
  }

  // A piece for each file, so that a lock file's changes cannot crowd out the others.
  Wording AddDiff(const WrittenMention& mention) {
    const std::string revision = mention.name.empty() ? "HEAD" : mention.name;
    const WorkingDiff diff = sources_.diff(revision);
    if (diff.private_files > 0) {
      result_.notes.push_back(fmt::format("{} leaves out {} private file{}.", Written(mention),
                                          diff.private_files, diff.private_files > 1 ? "s" : ""));
    }
    if (diff.text.empty()) result_.notes.push_back(Written(mention) + " shows no changes.");
    const auto text =
        std::make_shared<ContextText>("The diff against " + revision, diff.text, "diff");
    const Lines& lines = text->lines();
    for (size_t begin = 0, end = 1, added = 0; end <= lines.size(); ++end) {
      const bool may_split = added < kMostDiffPieces;
      if (end < lines.size() && !(may_split && lines[end].starts_with("diff --git "))) continue;
      ++added;
      Add(mention, {.source = text,
                    .whole = {begin, end},
                    .may_cut = true,
                    .change = PieceChange::kWithEachEdit});
      begin = end;
    }
    return {"the diff"};
  }

  // They are searched later, for the words that are left.
  Wording NoteDocs(WrittenMention& mention) {
    const std::vector<std::string> names = sources_.docs_names();
    if (mention.is_spaced && std::ranges::count(names, mention.name) == 0) {
      mention.name.clear();
      mention.end = mention.begin + std::string_view("@docs").size();
    }
    if (names.empty() && mention.name.empty()) {
      if (const std::optional<FoundPath> own = files_.Find("docs/")) return AddPath(mention, *own);
    }
    docs_.push_back(mention);
    return {mention.name.empty() ? "the docs" : fmt::format("the {} docs", mention.name)};
  }

  void AddDocs(const WrittenMention& mention) {
    const std::vector<DocsHit> hits = sources_.docs(result_.own_words, mention.name);
    if (hits.empty()) result_.notes.push_back(Written(mention) + " has nothing for these words.");
    for (const DocsHit& hit : hits) {
      Add(mention,
          {.source = hit.page,
           .whole = hit.lines,
           .may_cut = &hit == &hits.front(),
           .priority = &hit == &hits.front() ? PiecePriority::kAsked : PiecePriority::kImplied,
           .change = PieceChange::kWithWords});
    }
  }

  std::string_view text_;
  ContextFiles& files_;
  const MentionSources& sources_;
  std::vector<WrittenMention> docs_;
  ResolvedMentions result_;
};

}  // namespace

ResolvedMentions ResolveMentions(std::string_view words, ContextFiles& files,
                                 const MentionSources& sources) {
  return Resolver(words, files, sources).Run();
}

}  // namespace caret
