#include "context/docs/html.h"

#include <fmt/core.h>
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
constexpr std::string_view kMarkClasses = "headerlink hash-link linenos";
constexpr std::string_view kStyleTags = "font span b i u em strong small big tt center nobr";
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

// `visit` returns whether to go on into the node. False if some lay too deep.
template <class Visit>
bool Descend(const xmlNode* first, const Visit& visit, int depth = 0) {
  if (depth == kMaxDepth) return first == nullptr;
  bool is_whole = true;
  for (const xmlNode* node = first; node != nullptr; node = node->next) {
    if (!visit(*node) || node->type != XML_ELEMENT_NODE) continue;
    is_whole &= Descend(node->children, visit, depth + 1);
  }
  return is_whole;
}

bool IsUnwanted(const xmlNode& element, std::string_view classes = kUnwantedClasses) {
  const std::string_view tag = TagOf(element);
  if (IsAmong(tag, "html body")) return false;
  return IsAmong(tag, kUnwanted) || IsAmong(Attribute(element, "role"), kUnwantedRoles) ||
         Attribute(element, "aria-hidden") == "true" ||
         std::ranges::any_of(SplitLines(Attribute(element, "class"), ' '),
                             [&](std::string_view name) { return IsAmong(Trim(name), classes); });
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
  static std::string TextOf(const xmlNode* first, std::string_view unwanted_classes) {
    MarkdownWriter writer;
    writer.unwanted_classes_ = unwanted_classes;
    writer.WriteAll(first, 0);
    return writer.text_.empty() ? "" : std::move(writer.text_) + '\n';
  }

 private:
  void WriteAll(const xmlNode* first, int depth) {
    for (const xmlNode* node = first; node != nullptr && depth < kMaxDepth; node = node->next) {
      if (node->type == XML_TEXT_NODE) WriteWords(View(node->content));
      if (node->type == XML_ELEMENT_NODE && !IsUnwanted(*node, unwanted_classes_)) {
        WriteElement(*node, depth);
      }
    }
  }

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

  std::string_view unwanted_classes_;
  std::string text_;
  // These three are written once a word follows.
  int breaks_ = 0;
  bool space_ = false;
  std::string marker_;
  int list_depth_ = 0;
  int cell_depth_ = 0;
};

std::string WithoutStyleTags(std::string_view html) {
  std::string rest;
  for (size_t end = 0; (end = html.find('>')) < html.size(); html.remove_prefix(end + 1)) {
    const size_t begin = std::min(html.rfind('<', end), end);
    const std::string_view tag = Strip(html.substr(begin, end - begin), "</", "");
    const bool is_style =
        IsAmong(AsciiLower(tag.substr(0, tag.find_first_of(" \t\r\n"))), kStyleTags);
    rest += html.substr(0, is_style ? begin : end + 1);
  }
  return rest.append(html);
}

HtmlPage ReadAsWritten(std::string_view html) {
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
  page.is_cut = !Descend(document->children, [&](const xmlNode& node) {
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
  // <main> may be left for a script to fill, and "sidebar" may mark a page that has one.
  if (main != nullptr) page.text = MarkdownWriter::TextOf(main->children, kUnwantedClasses);
  for (const std::string_view classes : {kUnwantedClasses, kMarkClasses}) {
    if (page.text.empty()) page.text = MarkdownWriter::TextOf(document->children, classes);
  }
  if (!page.text.empty() && !title.empty() && !page.text.starts_with("# ") &&
      page.text.find("\n# ") == std::string::npos) {
    std::ranges::replace(title, '\n', ' ');
    page.text.insert(0, "# " + title + "\n\n");
  }
  return page;
}

}  // namespace

HtmlPage ReadHtml(std::string_view html) {
  HtmlPage page = ReadAsWritten(html);
  // Old pages leave such tags open, and each then nests all that follows.
  if (page.is_cut) page = ReadAsWritten(WithoutStyleTags(html));
  return page;
}

std::string NoteOfCutPage(std::string_view origin) {
  return fmt::format("Part of {} is left out: its tags are nested over {} deep.", origin,
                     kMaxDepth);
}

}  // namespace caret
