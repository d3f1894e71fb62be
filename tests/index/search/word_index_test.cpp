#include "index/search/word_index.h"

#include <fmt/core.h>

#include <map>
#include <random>

#include "support/support.h"
#include "workspace/encoding.h"

namespace caret {
namespace {

using Files = std::map<std::string, std::string>;
using Names = std::vector<std::string>;

Snapshot TreeOf(const Files& files, const std::string& name = "") {
  FolderNode folder = {.name = name};
  std::map<std::string, Files> below;
  for (const auto& [path, bytes] : files) {
    const size_t slash = path.find('/');
    if (slash == path.npos) {
      folder.files.push_back({path, FileStanding::kIndexed, DigestOf(bytes), {bytes.size()}});
    } else {
      below[path.substr(0, slash)][path.substr(slash + 1)] = bytes;
    }
  }
  for (const auto& [inner, held] : below) folder.folders.push_back(TreeOf(held, inner));
  return SealFolder(std::move(folder));
}

class IndexedFiles {
 public:
  explicit IndexedFiles(const Files& files = {}) { Save(files); }

  // They make one new segment.
  void Save(const Files& files) {
    const auto path = store_.path() / std::to_string(segments_.size());
    SegmentWriter writer(path, WordSegmentKind().format);
    const auto builder = WordSegmentKind().make_builder();
    for (const auto& [name, bytes] : files) root_.Write(name, files_[name] = bytes);
    const Snapshot tree = TreeOf(files_);
    std::vector<SegmentContent> contents;
    for (const auto& [name, bytes] : files) {
      builder->Add(name.substr(name.rfind('/') + 1), bytes);
      contents.push_back({ContentKey(*FindFile(tree, name)), bytes.size()});
    }
    builder->Finish(writer);
    writer.Commit(contents);
    segments_.push_back(std::make_shared<Segment>(path, WordSegmentKind().format));
    coverage_.Advance(tree, segments_);
  }

  void Move(const std::string& from, const std::string& to) {
    root_.Write(to, files_[to] = files_.at(from));
    files_.erase(from);
    coverage_.Advance(TreeOf(files_), segments_);
  }

  const Files& files() const { return files_; }
  const Segment& newest() const { return *segments_.back(); }

  std::vector<SearchHit> Hits(const SearchQuery& query, const ChunkCosines& cosines = {}) {
    return searcher_.Search(coverage_, query, cosines);
  }

  Names Paths(const SearchQuery& query, const ChunkCosines& cosines = {}) {
    Names paths;
    for (const SearchHit& hit : Hits(query, cosines)) paths.push_back(hit.path);
    return paths;
  }

  std::string Best(const std::string& text) {
    const Names paths = Paths({text});
    return paths.empty() ? "" : paths[0];
  }

  Names Definitions(const SymbolQuery& query) {
    Names found;
    for (const SymbolHit& hit : searcher_.Definitions(coverage_, query)) {
      found.push_back(fmt::format("{}:{} {}", hit.path, hit.name_line, hit.name));
    }
    return found;
  }

 private:
  TempFolder root_;
  TempFolder store_;
  Files files_;
  Segments segments_;
  Coverage coverage_;
  WordSearcher searcher_{root_.path()};
};

TEST(WordSearch, MeetsOtherFormsOfAWord) {
  IndexedFiles index({{"a.py", "def parseHeaders(raw): pass\n"},
                      {"b.py", "def load(cfg): pass\n"},
                      {"c.py", "def f(filename): pass\n"},
                      {"d.py", "def authenticate(user): pass\n"},
                      {"e.py", "def get_attr(x): pass\n"},
                      {"f.py", "# 读取配置文件\n"},
                      {"g.py", "# Проверяем пароли\n"}});
  EXPECT_EQ(index.Best("where is the header parsed?"), "a.py");
  EXPECT_EQ(index.Best("configuration"), "b.py");
  EXPECT_EQ(index.Best("file name"), "c.py");
  EXPECT_EQ(index.Best("auth"), "d.py");
  EXPECT_EQ(index.Best("getattr"), "e.py");
  EXPECT_EQ(index.Best("配置"), "f.py");
  EXPECT_EQ(index.Best("пароля"), "g.py");
  for (const char* nothing : {"zebra", "", "?!", "\xFF"}) EXPECT_EQ(index.Best(nothing), "");
}

TEST(WordSearch, PutsADefinitionBeforeItsUses) {
  IndexedFiles index({{"a.c", "int run_all(void) { schedule(); schedule(); schedule(); }\n"},
                      {"b.c", "int schedule_later(void) { schedule(); }\n"},
                      {"c.h", "int schedule(void);\n"},
                      {"d.c", "int schedule(void) { return pick(next, task, queue); }\n"}});
  for (const char* query : {"schedule", "schedule()", "where is schedule defined?"}) {
    EXPECT_EQ(index.Best(query), "d.c") << query;
  }
}

TEST(WordSearch, FindsAMessageWithItsValuesFilledIn) {
  IndexedFiles index({{"a.py", "def open_port(port): cannot(open, use, already, port, 'is')\n"},
                      {"b.py", "def f(n): fail(f'cannot open port {n}: it is already in use')\n"}});
  EXPECT_EQ(index.Best("cannot open port 8080: it is already in use"), "b.py");
}

TEST(WordSearch, LowersTestsCopiesAndMinifiedCodeUnlessAsked) {
  const std::string code = "def refund(order): return order.total\n";
  std::string minified;
  for (int i = 0; i < 5000; ++i) minified += "refund(order);";
  IndexedFiles index({{"a/tests/x.py", code}, {"b/x.py", code + "\n"}, {"a/app.js", minified}});
  EXPECT_EQ(index.Paths({"refund order"}), (Names{"b/x.py", "a/tests/x.py", "a/app.js"}));
  EXPECT_EQ(index.Best("test refund order"), "a/tests/x.py");
}

TEST(WordSearch, UsesPathsAsTheyAreNow) {
  const std::string code = "def start(): pass\n";
  IndexedFiles index({{"mail/x.py", code}, {"shop/x.py", code}, {"shopping/y.py", code + "\n"}});
  EXPECT_EQ(index.Best("start the shop"), "shop/x.py");
  EXPECT_EQ(index.Paths({.text = "start", .under = {"shop"}}), Names{"shop/x.py"});
  EXPECT_EQ(index.Paths({.text = "start", .near = "shopping/z.py"})[0], "shopping/y.py");
  index.Move("mail/x.py", "billing/x.py");
  EXPECT_EQ(index.Paths({"billing"}), Names{"billing/x.py"});
  EXPECT_EQ(index.Best("mail"), "");
}

TEST(WordSearch, FusesCosinesWithWords) {
  IndexedFiles index({{"a.py", "cat = 1\n"}, {"b.py", "cat = 2\n"}, {"c.py", "dog = 3\n"}});
  EXPECT_EQ(index.Paths({"cat"}), (Names{"a.py", "b.py"}));
  EXPECT_EQ(index.Paths({"cat"}, {{0.5F, 0.9F, 0.1F}})[0], "b.py");
  EXPECT_EQ(index.Paths({"puppy"}, {{0.81F, 0.8F, 0.85F}})[0], "c.py");
}

TEST(WordSearch, ReadsEveryEncodingAlike) {
  const std::string text =
      "x = 1\n\ndef résumé(order):\n    return 'the café is closed for today, sorry'\n";
  const auto answer = [](const std::string& bytes) {
    IndexedFiles index({{"a.py", bytes}, {"b.py", "closed = 1\n"}});
    const SearchHit hit = index.Hits({"the cafe is closed"}).at(0);
    return fmt::format("{} {} {} {} {}", hit.name, hit.start_line, hit.end_line, hit.score,
                       ChunkTexts(index.newest(), 0, bytes).back());
  };
  std::string crlf;
  for (const char byte : text) crlf += byte == '\n' ? "\r\n" : std::string(1, byte);
  ASSERT_TRUE(answer(text).starts_with("résumé 3 4 ")) << answer(text);
  for (const std::string& bytes : {crlf, "\xEF\xBB\xBF" + text, *EncodeLatin1(text),
                                   "\xFF\xFE" + EncodeUtf16(crlf, std::endian::little)}) {
    EXPECT_EQ(answer(bytes), answer(text));
  }
}

TEST(WordSearch, GivesMovedCodeTheSameEmbeddingText) {
  const std::string code =
      "def total(items):\n    return sum(item.price * item.count for item in items)\n";
  const Files files = {{"a.py", code}, {"b/c.py", "import os\n\n\n" + code}};
  const IndexedFiles index(files);
  const std::span<const Digest> digests = ChunkDigests(index.newest());
  ASSERT_EQ(digests.size(), 3);
  EXPECT_EQ(digests[0], digests[2]);
  EXPECT_EQ(ChunksOf(index.newest(), 1).first, 1);
  const Names texts = ChunkTexts(index.newest(), 1, files.at("b/c.py"));
  ASSERT_EQ(texts.size(), 2);
  EXPECT_EQ(DigestOf(texts[0]), digests[1]);
  EXPECT_EQ(DigestOf(texts[1]), digests[2]);
}

TEST(WordSearchProperty, DoesNotDependOnHowSegmentsDivideTheFiles) {
  const Names words = {"cart", "total", "price", "config", "cfg", "tax", "taxes", "carton", "item"};
  for (unsigned seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto word = [&] { return words[random() % words.size()]; };
    IndexedFiles edited;
    for (int save = 0; save < 12; ++save) {
      Files files;
      for (int i = 0; i < 6; ++i) {
        std::string& text = files[fmt::format("{}/{}.py", word(), random() % 4)];
        for (unsigned f = random() % 30; f > 0; --f) {
          text += fmt::format("def {}_{}():\n    return {}{:64}({})\n", word(), word(), word(), "",
                              word());
        }
      }
      edited.Save(files);
      edited.Hits({word()});
    }
    IndexedFiles fresh(edited.files());
    for (int i = 0; i < 10; ++i) {
      const SearchQuery query = {.text = word() + " " + word(), .limit = 25};
      const auto listed = [&](IndexedFiles& index) {
        std::string list;
        for (const SearchHit& hit : index.Hits(query)) {
          list += fmt::format("{}:{} {}\n", hit.path, hit.start_line, hit.score);
        }
        return list;
      };
      ASSERT_NE(listed(fresh), "");
      ASSERT_EQ(listed(edited), listed(fresh)) << query.text;
    }
  }
}

TEST(Definitions, PutsBodiesBeforePrototypesNearFirstAndTestsLast) {
  IndexedFiles index({{"a/tests/t.c", "int total(void) { return 0; }\n"},
                      {"a/x.h", "int total(void);\n"},
                      {"a/x.c", "// Sums.\nint total(void) { return 1; }\n"},
                      {"b/y.c", "int total(void) { return 2; }\nint Total;\n"}});
  EXPECT_EQ(index.Definitions({{"total"}}),
            (Names{"a/x.c:2 total", "b/y.c:1 total", "a/x.h:1 total", "a/tests/t.c:1 total"}));
  EXPECT_EQ(index.Definitions({.names = {"total", "", "Total"}, .limit = 1, .near = "b/z.c"}),
            (Names{"b/y.c:1 total", "b/y.c:2 Total"}));
}

TEST(Definitions, TakesQualifiedAndLooseNames) {
  IndexedFiles index(Files{{"shop/cart.py",
                            "class Cart:\n  def total(self): pass\n"
                            "class MyCart:\n  def total(self): pass\n"
                            "def subTotal(): pass\n"}});
  for (const char* name : {"Cart.total", "Cart::total", "shop.cart.Cart.total"}) {
    EXPECT_EQ(index.Definitions({{name}}), Names{"shop/cart.py:2 total"}) << name;
  }
  EXPECT_EQ(index.Definitions({{"Order.total", "subtotal"}}), Names{});
  EXPECT_EQ(index.Definitions({{"total"}, NameMatch::kLoose}),
            (Names{"shop/cart.py:2 total", "shop/cart.py:4 total", "shop/cart.py:5 subTotal"}));
  index.Save({{"shop/cart.py", "x = 1\n"}});
  EXPECT_EQ(index.Definitions({{"total"}}), Names{});
}

TEST(Definitions, FindsAMacroInAGiantHeader) {
  std::string header;
  for (int i = 1; i <= 9000; ++i) header += fmt::format("#define REG_{}_MASK 0x{:x}\n", i, i);
  IndexedFiles index(Files{{"regs.h", header}});
  EXPECT_EQ(index.Definitions({{"REG_7001_MASK"}}), Names{"regs.h:7001 REG_7001_MASK"});
}

}  // namespace
}  // namespace caret
