#include "context/docs/html.h"

#include <libxml/HTMLparser.h>

#include <algorithm>
#include <memory>

#include "base/ascii.h"
#include "base/shared_library.h"
#include "context/pack.h"
#include "edit/words.h"

namespace caret {
namespace {

constexpr int kMaxDepth = 200;
constexpr int kMaxListDepth = 8;

constexpr std::string_view kUnwanted =
    "script style noscript template nav footer button select textarea svg iframe title dialog";
constexpr std::string_view kUnwantedRoles = "navigation banner contentinfo search";
constexpr std::string_view kUnwantedClasses =
    "headerlink hash-link sidebar sphinxsidebar navbar breadcrumb breadcrumbs linenos toc";
constexpr std::string_view kParagraphs = "p table ul ol dl blockquote figure details hr";
constexpr std::string_view kLines = "div section article header aside br dt dd tr summary caption";

struct XmlApi {
  SharedLibrary library{{"libxml2.so.2", "libxml2.so.16", "libxml2.2.dylib"}, "libxml2"};
  decltype(&htmlReadMemory) read = library.Find<decltype(htmlReadMemory)>("htmlReadMemory");
  decltype(&xmlFreeDoc) free = library.Find<decltype(xmlFreeDoc)>("xmlFreeDoc");

  XmlApi() { library.Find<decltype(xmlInitParser)>("xmlInitParser")(); }
};

std::string_view View(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

std::string_view TagOf(const xmlNode& node) {
  return node.type == XML_ELEMENT_NODE ? View(node.name) : "";
}

std::string_view Attribute(const xmlNode& element, std::string_view name) {
  const xmlAttr* attribute = element.properties;
  while (attribute != nullptr && View(attribute->name) != name) attribute = attribute->next;
  return attribute != nullptr && attribute->children != nullptr ? View(attribute->children->content)
                                                                : "";
}

// `visit` returns whether to go on into the node.
template <class Visit>
void Descend(const xmlNode* first, const Visit& visit, int depth = 0) {
  for (const xmlNode* node = first; node != nullptr && depth < kMaxDepth; node = node->next) {
    if (visit(*node) && node->type == XML_ELEMENT_NODE) Descend(node->children, visit, depth + 1);
  }
}

bool IsUnwanted(const xmlNode& element) {
  const std::string_view tag = TagOf(element);
  if (IsAmong(tag, "html body")) return false;
  return IsAmong(tag, kUnwanted) || IsAmong(Attribute(element, "role"), kUnwantedRoles) ||
         Attribute(element, "aria-hidden") == "true" ||
         std::ranges::any_of(
             SplitLines(Attribute(element, "class"), ' '),
             [](std::string_view name) { return IsAmong(Trim(name), kUnwantedClasses); });
}

// With its spaces as they are.
std::string CodeOf(const xmlNode& element) {
  std::string code;
  Descend(element.children, [&](const xmlNode& node) {
    const std::string_view tag = TagOf(node);
    if (node.type == XML_TEXT_NODE) code += View(node.content);
    if (tag == "br" || (tag == "div" && !code.empty() && code.back() != '\n')) code += '\n';
    return !tag.empty() && !IsUnwanted(node);
  });
  std::erase(code, '\r');
  return code;
}

// From a class such as "language-python" on the block, in it or around it.
std::string_view LanguageOf(const xmlNode& block) {
  const xmlNode* const outer = block.parent != nullptr ? block.parent->parent : nullptr;
  for (const xmlNode* node :
       std::initializer_list<const xmlNode*>{block.children, &block, block.parent, outer}) {
    if (node == nullptr || node->type != XML_ELEMENT_NODE) continue;
    const std::string_view classes = Attribute(*node, "class");
    for (const std::string_view prefix : {"language-", "highlight-"}) {
      const size_t at = classes.find(prefix);
      if (at < classes.size()) return FirstWord(classes.substr(at + prefix.size()));
    }
  }
  return "";
}

class MarkdownWriter {
 public:
  void WriteAll(const xmlNode* first, int depth) {
    for (const xmlNode* node = first; node != nullptr && depth < kMaxDepth; node = node->next) {
      if (node->type == XML_TEXT_NODE) WriteWords(View(node->content));
      if (node->type == XML_ELEMENT_NODE && !IsUnwanted(*node)) WriteElement(*node, depth);
    }
  }

  std::string Finish() && { return text_.empty() ? "" : std::move(text_) + '\n'; }

 private:
  void WriteElement(const xmlNode& element, int depth) {
    const std::string_view tag = TagOf(element);
    if (tag == "pre") return WriteBlock(element);
    if (tag == "code" && element.children != nullptr && TagOf(*element.children) != "pre") {
      const std::string code = CodeOf(element);
      if (!IsBlank(code)) WriteWords('`' + std::string(Trim(code)) + '`');
      return;
    }
    const bool is_heading = IsAmong(tag, "h1 h2 h3 h4 h5 h6");
    const bool is_list = IsAmong(tag, "ul ol");
    const bool is_cell = IsAmong(tag, "td th");
    int breaks = is_heading || IsAmong(tag, kParagraphs) ? 2
                 : tag == "li" || IsAmong(tag, kLines)   ? 1
                                                         : 0;
    if (list_depth_ > 0) breaks = std::min(breaks, 1);
    if (cell_depth_ > 0 && tag != "tr") breaks = 0;
    Break(breaks);
    if (is_heading) marker_ = std::string(tag[1] - '0', '#') + ' ';
    if (tag == "li") {
      marker_ = std::string(size_t{2} * std::clamp(list_depth_ - 1, 0, kMaxListDepth), ' ') + "- ";
    }
    if (is_cell) WriteWords(" | ");
    list_depth_ += is_list ? 1 : 0;
    cell_depth_ += is_cell ? 1 : 0;
    WriteAll(element.children, depth + 1);
    list_depth_ -= is_list ? 1 : 0;
    cell_depth_ -= is_cell ? 1 : 0;
    if (is_heading || tag == "li") marker_.clear();
    space_ |= IsAmong(tag, kLines) || IsAmong(tag, kParagraphs);
    Break(breaks);
  }

  void WriteBlock(const xmlNode& block) {
    const std::string code(Strip(CodeOf(block), "\n", " \t\n"));
    if (code.empty()) return;
    const std::string fence = FenceAround(code);
    marker_.clear();
    Break(2);
    WriteWords(fence + std::string(LanguageOf(block)));
    text_ += '\n' + code + '\n' + fence;
    Break(2);
  }

  void WriteWords(std::string_view words) {
    for (const char& byte : words) {
      if (TrimAscii({&byte, 1}).empty()) {
        space_ = true;
        continue;
      }
      if (!text_.empty())
        text_.append(breaks_ > 0 ? breaks_ : space_ ? 1 : 0, breaks_ > 0 ? '\n' : ' ');
      text_ += marker_;
      text_ += byte;
      marker_.clear();
      breaks_ = 0;
      space_ = false;
    }
  }

  void Break(int breaks) { breaks_ = std::max(breaks_, breaks); }

  std::string text_;
  // These three are written once a word follows.
  int breaks_ = 0;
  bool space_ = false;
  std::string marker_;
  int list_depth_ = 0;
  int cell_depth_ = 0;
};

}  // namespace

HtmlPage ReadHtml(std::string_view html) {
  static const XmlApi kXml;
  const std::unique_ptr<xmlDoc, decltype(kXml.free)> document(
      kXml.read(html.data(), static_cast<int>(html.size()), nullptr, "UTF-8",
                HTML_PARSE_RECOVER | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_NONET |
                    HTML_PARSE_IGNORE_ENC),
      kXml.free);
  HtmlPage page;
  if (!document) return page;
  const xmlNode* main = nullptr;
  std::string title;
  Descend(document->children, [&](const xmlNode& node) {
    const std::string_view tag = TagOf(node);
    if (tag.empty()) return false;
    if (tag == "a") page.links.emplace_back(Attribute(node, "href"));
    if (tag == "frame") page.links.emplace_back(Attribute(node, "src"));
    if (tag == "base") page.base = Attribute(node, "href");
    if (tag == "title" && title.empty()) title = Trim(CodeOf(node));
    if (tag == "meta" && AsciiLower(Attribute(node, "http-equiv")) == "refresh") {
      const std::string_view content = Attribute(node, "content");
      page.links.emplace_back(Strip(content.substr(content.find('=') + 1), "'", "'"));
    }
    if (main == nullptr && (tag == "main" || Attribute(node, "role") == "main")) main = &node;
    return true;
  });
  MarkdownWriter writer;
  writer.WriteAll(main != nullptr ? main->children : document->children, 0);
  page.text = std::move(writer).Finish();
  if (!page.text.empty() && !title.empty() && !page.text.starts_with("# ") &&
      page.text.find("\n# ") == std::string::npos) {
    std::ranges::replace(title, '\n', ' ');
    page.text.insert(0, "# " + title + "\n\n");
  }
  return page;
}

}  // namespace caret
