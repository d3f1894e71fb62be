// HTML as Markdown-like text, through libxml2, which is loaded by the first page.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace caret {

struct HtmlPage {
  std::string text;                // Of its main part, without navigation, forms or scripts.
  std::vector<std::string> links;  // Of the whole page, as they are written.
  std::string base;                // What <base> says that they start from.
};

// `html` is UTF-8. Any text is safe to pass, and nothing that it names is opened. What lies deeper
// than 200 elements is left out.
HtmlPage ReadHtml(std::string_view html);

}  // namespace caret
