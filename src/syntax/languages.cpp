// The table of languages. A new one is a grammar and a row here, and a package in CMakeLists.txt.
#include <algorithm>

#include "base/ascii.h"
#include "syntax/grammar.h"
#include "syntax/syntax.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
const TSLanguage* tree_sitter_bash();
const TSLanguage* tree_sitter_c();
const TSLanguage* tree_sitter_c_sharp();
const TSLanguage* tree_sitter_cpp();
const TSLanguage* tree_sitter_go();
const TSLanguage* tree_sitter_java();
const TSLanguage* tree_sitter_javascript();
const TSLanguage* tree_sitter_python();
const TSLanguage* tree_sitter_ruby();
const TSLanguage* tree_sitter_rust();
const TSLanguage* tree_sitter_tsx();
const TSLanguage* tree_sitter_typescript();
}
// NOLINTEND(readability-identifier-naming)

namespace caret {
namespace {

using enum DefinitionKind;
using enum When;

constexpr Rule kPythonRules[] = {
    {"function_definition", kFunction},
    {"class_definition", kClass},
    {"type_alias_statement", kType},
    {"assignment", kVariable, kNotLocal},
};
constexpr Grammar kPython = {.load = tree_sitter_python,
                             .definitions = kPythonRules,
                             .wrappers = "decorated_definition expression_statement",
                             .decorators = "decorator",
                             .has_docstrings = true};

constexpr Rule kScriptRules[] = {
    {"function_declaration generator_function_declaration function_signature", kFunction},
    {"method_definition method_signature abstract_method_signature", kMethod},
    {"class_declaration abstract_class_declaration", kClass},
    {"interface_declaration", kInterface},
    {"enum_declaration", kEnum},
    {"type_alias_declaration", kType},
    {"internal_module module", kModule},
    {"variable_declarator field_definition public_field_definition property_signature", kVariable,
     kNotLocal},
    {"assignment_expression pair", kVariable, kGivenValue},
    {"arrow_function function_expression generator_function", kFunction, kWrapped},
    {"class", kClass, kWrapped},
};
constexpr Rule kScriptValues[] = {
    {"arrow_function function_expression generator_function", kFunction},
    {"class", kClass},
};
constexpr Grammar Script(const TSLanguage* (*load)()) {
  return {.load = load,
          .definitions = kScriptRules,
          .values = kScriptValues,
          .wrappers =
              "export_statement lexical_declaration variable_declaration expression_statement "
              "ambient_declaration",
          .decorators = "decorator",
          .closures =
              "arrow_function function_expression generator_function for_statement "
              "for_in_statement class_static_block formal_parameters type_annotation"};
}
constexpr Grammar kJavaScript = Script(tree_sitter_javascript);
constexpr Grammar kTypeScript = Script(tree_sitter_typescript);
constexpr Grammar kTsx = Script(tree_sitter_tsx);

constexpr Rule kCRules[] = {
    {"function_definition", kFunction},
    {"struct_specifier union_specifier class_specifier", kClass, kWithBody},
    {"enum_specifier", kEnum, kWithBody},
    {"type_definition alias_declaration", kType},
    {"concept_definition", kInterface},
    {"namespace_definition", kModule, kEvenUnnamed},
    {"declaration field_declaration", kVariable, kNotLocal},
    {"preproc_def preproc_function_def", kMacro},
};
constexpr Grammar CFamily(const TSLanguage* (*load)()) {
  return {.load = load,
          .definitions = kCRules,
          .wrappers = "template_declaration friend_declaration linkage_specification",
          .decorators = "template template_parameter_list requires_clause attribute_declaration",
          .closures = "compound_statement",
          .has_preprocessor = true};
}
constexpr Grammar kC = CFamily(tree_sitter_c);
constexpr Grammar kCpp = CFamily(tree_sitter_cpp);

constexpr Rule kGoRules[] = {
    {"function_declaration", kFunction},
    {"method_declaration method_elem", kMethod},
    {"type_spec type_alias", kType},
    {"const_spec var_spec field_declaration", kVariable, kNotLocal},
};
constexpr Rule kGoValues[] = {{"struct_type", kClass}, {"interface_type", kInterface}};
constexpr Grammar kGo = {.load = tree_sitter_go,
                         .definitions = kGoRules,
                         .values = kGoValues,
                         .wrappers = "type_declaration const_declaration var_declaration",
                         .closures = "func_literal"};

constexpr Rule kRustRules[] = {
    {"function_item function_signature_item", kFunction},
    {"struct_item union_item", kClass},
    {"trait_item", kInterface},
    {"enum_item", kEnum},
    {"type_item associated_type", kType},
    {"impl_item", kImplementation},
    {"mod_item", kModule},
    {"const_item static_item field_declaration", kVariable, kNotLocal},
    {"macro_definition", kMacro},
};
constexpr Grammar kRust = {
    .load = tree_sitter_rust, .definitions = kRustRules, .decorators = "attribute_item"};

constexpr Rule kJavaRules[] = {
    {"method_declaration constructor_declaration compact_constructor_declaration "
     "annotation_type_element_declaration",
     kMethod},
    {"class_declaration record_declaration", kClass},
    {"interface_declaration annotation_type_declaration", kInterface},
    {"enum_declaration", kEnum},
    {"variable_declarator", kVariable, kNotLocal},
};
constexpr Grammar kJava = {.load = tree_sitter_java,
                           .definitions = kJavaRules,
                           .wrappers = "field_declaration constant_declaration",
                           .decorators = "annotation marker_annotation",
                           .closures = "block"};

constexpr Rule kCSharpRules[] = {
    {"local_function_statement", kFunction},
    {"method_declaration constructor_declaration destructor_declaration operator_declaration "
     "conversion_operator_declaration",
     kMethod},
    {"class_declaration struct_declaration record_declaration", kClass},
    {"interface_declaration", kInterface},
    {"enum_declaration", kEnum},
    {"delegate_declaration", kType},
    {"namespace_declaration", kModule},
    {"file_scoped_namespace_declaration", kModule, kUntilFileEnd},
    {"property_declaration event_declaration variable_declarator", kVariable, kNotLocal},
};
constexpr Grammar kCSharp = {
    .load = tree_sitter_c_sharp,
    .definitions = kCSharpRules,
    .wrappers = "variable_declaration field_declaration event_field_declaration",
    .decorators = "attribute_list",
    .closures = "block"};

constexpr Rule kRubyRules[] = {
    {"method", kFunction}, {"singleton_method", kMethod},
    {"class", kClass},     {"singleton_class", kImplementation},
    {"module", kModule},   {"assignment", kVariable, kNotLocal},
};
constexpr Grammar kRuby = {
    .load = tree_sitter_ruby, .definitions = kRubyRules, .closures = "block do_block"};

constexpr Rule kBashRules[] = {
    {"function_definition", kFunction},
    {"variable_assignment", kVariable, kNotLocal},
};
constexpr Grammar kBash = {.load = tree_sitter_bash,
                           .definitions = kBashRules,
                           .wrappers = "declaration_command",
                           .closures = "command do_group subshell"};

constexpr Language kLanguages[] = {
    {"python", "#", "py pyi pyw", "SConstruct SConscript", "python pypy uv", &kPython},
    {"javascript", "//", "js mjs cjs jsx", "Jakefile", "node nodejs", &kJavaScript},
    {"typescript", "//", "ts mts cts", "", "deno bun ts-node tsx", &kTypeScript},
    {"tsx", "//", "tsx", "", "", &kTsx},
    {"c", "//", "c h", "", "", &kC},
    {"cpp", "//", "cc cpp cxx c++ hh hpp hxx h++ ipp tpp inl cppm ixx C H", "", "", &kCpp},
    {"go", "//", "go", "", "", &kGo},
    {"rust", "//", "rs", "", "rust-script", &kRust},
    {"java", "//", "java", "", "java", &kJava},
    {"csharp", "//", "cs csx", "", "", &kCSharp},
    {"ruby", "#", "rb rake gemspec ru", "Gemfile Rakefile Vagrantfile Podfile Brewfile Guardfile",
     "ruby jruby", &kRuby},
    {"bash", "#", "sh bash", ".bashrc .bash_profile .bash_aliases .bash_logout .profile PKGBUILD",
     "bash sh dash ash", &kBash},
};

// Removes and returns what comes before the first of `separators`.
std::string_view TakeUntil(std::string_view& text, std::string_view separators) {
  const std::string_view taken = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

const Language* Find(std::string_view Language::* list, std::string_view word) {
  const Language* found = std::ranges::find_if(
      kLanguages, [&](const Language& language) { return ListHas(language.*list, word); });
  return found == std::end(kLanguages) ? nullptr : found;
}

// "python" for "#!/usr/bin/env -S X=1 python3.12 -u".
std::string_view Interpreter(std::string_view text) {
  if (!text.starts_with("#!")) return {};
  text.remove_prefix(2);
  std::string_view line = TakeUntil(text, "\r\n");
  while (!line.empty()) {
    const std::string_view word = TakeUntil(line, " \t");
    const std::string_view name = BaseName(word);
    if (name.empty() || name == "env" || word[0] == '-' || word.find('=') != word.npos) continue;
    return name.substr(0, name.find_last_not_of("0123456789.") + 1);
  }
  return {};
}

bool LooksLikeCpp(std::string_view text) {
  while (!text.empty()) {
    std::string_view line = TrimAscii(TakeUntil(text, "\n"));
    if (line.starts_with("#include <") && line.find('.') == line.npos) return true;
    if (ListHas("namespace class template using constexpr public: private:",
                TakeUntil(line, " <"))) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool ListHas(std::string_view list, std::string_view word) {
  while (!list.empty()) {
    if (TakeUntil(list, " ") == word) return true;
  }
  return false;
}

const Language* LanguageFor(std::string_view path, std::string_view text) {
  const std::string_view name = BaseName(path);
  if (const Language* language = Find(&Language::file_names, name)) return language;
  if (const size_t dot = name.rfind('.'); dot != name.npos) {
    const std::string_view extension = name.substr(dot + 1);
    if (extension == "h" && LooksLikeCpp(text)) return Find(&Language::name, "cpp");
    // Qt keeps translations, which are XML, in such files.
    if (extension == "ts" && text.starts_with("<?xml")) return nullptr;
    const Language* language = Find(&Language::extensions, extension);
    if (!language) language = Find(&Language::extensions, AsciiLower(extension));
    if (language) return language;
  }
  return Find(&Language::interpreters, Interpreter(text));
}

std::string_view KindName(DefinitionKind kind) {
  constexpr std::string_view kNames[] = {"function", "method", "class",          "interface",
                                         "enum",     "type",   "implementation", "module",
                                         "variable", "macro"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace caret
