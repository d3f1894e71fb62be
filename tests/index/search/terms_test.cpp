#include "index/search/terms.h"

#include <gtest/gtest.h>

#include "index/search/clean_text.h"
#include "index/search/word_query.h"
#include "workspace/encoding.h"

namespace caret {
namespace {

std::string Parts(std::string_view text) {
  std::string joined;
  for (const std::string& part : TextParts(text)) joined += (joined.empty() ? "" : " ") + part;
  return joined;
}

std::string Clean(std::string_view bytes) {
  std::string storage;
  return std::string(CleanText(bytes, storage));
}

TEST(Terms, SplitsNamesInEveryStyle) {
  EXPECT_EQ(Parts("parseHTTPHeaders(max_size, MAX-AGE)"), "parse http headers max size max age");
  EXPECT_EQ(Parts("__init__ base64Encode ext4_write"), "init base64 encode ext4 write");
  EXPECT_EQ(Parts("getURLs isIPv6 HTTPServer IFoo"), "get urls is ipv6 http server i foo");
}

TEST(Terms, FoldsCaseAndAccents) {
  EXPECT_EQ(Parts("Größe café cafe\u0301 ПолучитьИмя"), "grosse cafe cafe получить имя");
  EXPECT_EQ(Parts("读取file，がか"), "读 取 file が か");
}

TEST(Terms, PassesOverDataButNotOverLongSentencesWithoutSpaces) {
  EXPECT_EQ(Parts("a " + std::string(200'000, 'Z') + " b"), "a b");
  std::string sentence;
  for (int i = 0; i < 500; ++i) sentence += "文";
  EXPECT_EQ(TextParts(sentence).size(), 500);
}

TEST(Terms, KeepsStemsThatBeginAlikeTogether) {
  const TermRange range = KeysAfter("auth");
  for (const char* stem : {"author", "authent", "authorization"}) {
    EXPECT_TRUE(range.Has(KeyOfStem(stem))) << stem;
  }
  for (const char* stem : {"auth", "aut", "auto"}) EXPECT_FALSE(range.Has(KeyOfStem(stem))) << stem;
  EXPECT_NE(KeyOfStem("interpolate"), KeyOfStem("interpreter"));
}

TEST(Terms, SplitsQualifiedNames) {
  const auto split = [](std::string_view text) {
    const QualifiedName name = SplitQualifiedName(text);
    return name.scope + "|" + name.name;
  };
  EXPECT_EQ(split("a::B#c()"), "a.B|c");
  EXPECT_EQ(split("::total"), "|total");
  EXPECT_EQ(split("::a::b"), "a|b");
  EXPECT_EQ(split("Cart.#items"), "Cart|#items");
  EXPECT_EQ(split("Ptr::operator->"), "Ptr|operator->");
  EXPECT_EQ(split("operators.add"), "operators|add");
}

TEST(CleanText, IsTheSameHoweverTheFileWasSaved) {
  const std::string text = "# café\nn = 1\n";
  EXPECT_EQ(Clean(text), text);
  EXPECT_EQ(Clean("\xEF\xBB\xBF" + text), text);
  EXPECT_EQ(Clean("# café\r\nn = 1\r\n"), text);
  EXPECT_EQ(Clean("# café\rn = 1\r"), text);
  EXPECT_EQ(Clean("# caf\xE9\nn = 1\n"), text);
  EXPECT_EQ(Clean("\xFF\xFE" + EncodeUtf16(text, std::endian::little)), text);
  EXPECT_EQ(Clean("\xFE\xFF" + EncodeUtf16(text, std::endian::big)), text);
  EXPECT_EQ(Clean(std::string("\xFF\xFE"
                              "a\0\0\xD8"
                              "b\0c",
                              9)),
            "a?b");
}

}  // namespace
}  // namespace caret
