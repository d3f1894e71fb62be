// Questions from the first sentence of a function's documentation, which is then taken out of its
// file. Otherwise one grep for the question would answer it.
#include <re2/re2.h>

#include "base/utf8.h"
#include "edit/lines.h"
#include "gym/file_rounds.h"

namespace caret {
namespace {

constexpr int kFewestQuestionWords = 5;
constexpr size_t kMaxQuestionBytes = 200;

}  // namespace

std::string QuestionFromDoc(std::string_view doc) {
  static const RE2 kMarks(R"((?m)^[ \t]*(?:[rRuU]?(?:"""|''')|/[/*]+!?|\*+/?|#+)|"""|'''|\*/)");
  static const RE2 kSentence(R"((?s)^\s*(.*?)(?:\.\s|\n\s*\n|\n\s*[@:>]|\.?\s*$))");
  static const RE2 kSpaces(R"(\s+)");
  std::string text = WithUnixEndings(doc);
  RE2::GlobalReplace(&text, kMarks, "");
  std::string sentence;
  if (!RE2::PartialMatch(text, kSentence, &sentence)) return "";
  const int words = RE2::GlobalReplace(&sentence, kSpaces, " ") + 1;
  const bool is_fit = words >= kFewestQuestionWords && sentence.size() <= kMaxQuestionBytes &&
                      IsValidUtf8(sentence);
  return is_fit ? sentence : "";
}

namespace {

struct DocumentedFunction {
  LineRange doc;
  std::string question;
};

std::vector<DocumentedFunction> DocumentedFunctionsIn(const Quarry::File& file) {
  const Lines lines = SplitLines(file.text);
  std::vector<DocumentedFunction> found;
  for (const Definition& function : FunctionsIn(file)) {
    const std::string_view doc = function.doc.In(file.text);
    const LineRange range = {function.doc.begin_line, function.doc.end_line};
    if (doc.empty() || function.code.end_line <= range.end) continue;
    if (Trim(JoinLines(Slice(lines, range))) != Trim(doc)) continue;
    std::string question = QuestionFromDoc(doc);
    if (!question.empty() && question.find(function.name) == question.npos) {
      found.push_back({range, std::move(question)});
    }
  }
  return found;
}

class SearchProposer : public FileRounds<DocumentedFunction> {
 public:
  explicit SearchProposer(const Quarry& quarry) : FileRounds(quarry) {
    for (const std::string& path : quarry.paths()) {
      const std::optional<Quarry::File> file = quarry.Read(path);
      if (!file) continue;
      for (const DocumentedFunction& each : DocumentedFunctionsIn(*file)) ++uses_[each.question];
    }
  }

 private:
  // A question must have one answer.
  std::vector<DocumentedFunction> PlacesIn(const Quarry::File& file) override {
    std::vector<DocumentedFunction> functions = DocumentedFunctionsIn(file);
    std::erase_if(functions, [&](const auto& each) { return uses_[each.question] > 1; });
    return functions;
  }

  TaskProposal Propose(const std::string& path, const Quarry::File& file,
                       const DocumentedFunction& function) override {
    return {{{path, ReplaceLines(SplitLines(file.text), {{function.doc, ""}})}}, function.question};
  }

  std::map<std::string, int> uses_;
};

}  // namespace

std::unique_ptr<TaskProposer> ProposeSearches(const Quarry& quarry) {
  return std::make_unique<SearchProposer>(quarry);
}

}  // namespace caret
