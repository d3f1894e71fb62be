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
  bool is_cut = false;             // Whether some of it lay too deep.
};

// `html` is UTF-8. Any text is safe to pass, and nothing that it names is opened. What lies deeper
// than 200 elements, not counting those such as <font> and <b>, is left out.
HtmlPage ReadHtml(std::string_view html);

// For people, about a page that is cut.
std::string NoteOfCutPage(std::string_view origin);

}  // namespace caret
