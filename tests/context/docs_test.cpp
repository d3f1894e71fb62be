#include "context/docs/charset.h"
#include "context/docs/html.h"
#include "context/docs/robots.h"
#include "context/docs/url.h"
#include "context_support.h"

namespace caret {
namespace {

TEST(Html, KeepsTheTextAndCodeAndDropsTheRest) {
  const HtmlPage page = ReadHtml(R"(<!DOCTYPE html><title>Site</title><style>p{}</style>
<nav><a href="next.html">Next</a></nav><script>if (a</b) document.write("</div>")</script>
<main><h1>Caf&eacute; <a class="headerlink" href="#x">¶</a></h1>
<p>Call   <code>brew(&quot;x&quot;)</code>,
 <em>then</em> wait.<ul><li><p>One</p><ul><li>Two</ul></ul>
<div class="highlight-python"><div><pre><span>if</span> <span>a</span> &lt; 1:
    <span>b</span>  # ```
</pre></div></div>
<table><tr><th>Name<th>Use<tr><td><p>size</p><td>Cups</table></main><footer>Legal</footer>)");
  EXPECT_EQ(page.text, R"(# Café

Call `brew("x")`, then wait.

- One
  - Two

````python
if a < 1:
    b  # ```
````

| Name | Use
| size | Cups
)");
  EXPECT_EQ(page.links, (std::vector<std::string>{"next.html", "#x"}));
}

TEST(Html, TakesAnyText) {
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "<div><b>";
  EXPECT_THAT(ReadHtml("<p>top</p>" + deep).text, HasSubstr("top"));
  EXPECT_EQ(ReadHtml("").text, "");
  EXPECT_EQ(ReadHtml("<title>T</title><meta charset=latin1><p>é").text, "# T\n\né\n");
  const TempFolder folder;
  const std::string entity = fmt::format(R"(<!DOCTYPE x [<!ENTITY e SYSTEM "file://{}">]><p>&e;)",
                                         folder.Write("a", "SECRET").native());
  EXPECT_THAT(ReadHtml(entity).text, Not(HasSubstr("SECRET")));
}

TEST(Html, ReadsPastStyleTagsThatAreLeftOpen) {
  std::string fonts;
  std::string divisions;
  for (int i = 0; i < 400; ++i) {
    fonts += fmt::format("<FONT size=2>line {} > 0<br>", i);
    divisions += "<div>line";
  }
  EXPECT_THAT(ReadHtml(fonts).text, testing::EndsWith("\nline 398 > 0\nline 399 > 0\n"));
  EXPECT_FALSE(ReadHtml(fonts).is_cut);
  EXPECT_TRUE(ReadHtml(divisions).is_cut);
}

TEST(Html, TakesMoreOfAPageThatWouldGiveNothing) {
  EXPECT_EQ(ReadHtml("<main></main><div class=sidebar>Menu</div><p>Tea").text, "Tea\n");
  EXPECT_EQ(ReadHtml("<div class='container sidebar'><nav>Menu</nav>Tea</div>").text, "Tea\n");
}

TEST(Charset, ComesFromTheMarkTheHeaderOrATag) {
  EXPECT_EQ(DecodePage("caf\xE9", "text/html"), "café");
  EXPECT_EQ(DecodePage("café", "text/html; charset=ISO-8859-1"), "café");
  EXPECT_EQ(DecodePage("\x93\xFA\x96\x7B", "text/html; charset=\"Shift_JIS\""), "日本");
  EXPECT_EQ(DecodePage("<meta charset='koi8-r'>\xC4\xC1", ""), "<meta charset='koi8-r'>да");
  EXPECT_EQ(DecodePage(std::string("\xFF\xFE"
                                   "a\0",
                                   4),
                       "text/html; charset=utf-8"),
            "a");
  EXPECT_EQ(DecodePage("a", "text/html; charset=nonsense"), "a");
}

TEST(WebAddress, HasOneSpelling) {
  const WebAddress base = ParseWebAddress("HTTP://Site.test:80/b/c/d?q#f").value();
  const auto resolved = [&](std::string_view link) {
    const std::optional<WebAddress> address = ResolveLink(base, link);
    return address ? address->text() : "none";
  };
  EXPECT_EQ(resolved("#top"), "http://site.test/b/c/d?q");
  EXPECT_EQ(resolved("?y"), "http://site.test/b/c/d?y");
  EXPECT_EQ(resolved(" ./g h/é "), "http://site.test/b/c/g%20h/%C3%A9");
  EXPECT_EQ(resolved(".."), "http://site.test/b/");
  EXPECT_EQ(resolved("../../../%67"), "http://site.test/g");
  EXPECT_EQ(resolved("%2e%2E/..;x/g"), "http://site.test/g");
  EXPECT_EQ(resolved("//other.test"), "http://other.test/");
  for (const char* link :
       {"mailto:a@b", "file:///x", "http://site.test@other.test/", "..%2fx", "..\\x", "http://"}) {
    EXPECT_EQ(resolved(link), "none") << link;
  }
}

TEST(Robots, TheLongestRuleOfOurGroupDecides) {
  const RobotRules rules(
      "\xEF\xBB\xBFUser-agent: *\r\nDisallow: /\r\n\r\nuser-agent: Caret/1\nUser-agent: other\n"
      "Disallow: /a # why\nAllow: /a/b\nDisallow: /*.txt$\nDisallow: "
      "/%7Eé\nDisallow:\nCrawl-delay: 0.5\n"
      "User-agent: third\nDisallow: /c\n");
  for (const char* path : {"/", "/a/b/c", "/c", "/x.txt.html"})
    EXPECT_TRUE(rules.Allows(path)) << path;
  for (const char* path : {"/a", "/ab", "/x/y.txt", "/~%C3%A9"})
    EXPECT_FALSE(rules.Allows(path)) << path;
  EXPECT_EQ(rules.delay().count(), 500);
  EXPECT_FALSE(RobotRules("User-agent: *\nDisallow: /").Allows("/x"));
  EXPECT_TRUE(RobotRules("<html>Disallow: /").Allows("/x"));
}

}  // namespace
}  // namespace caret
