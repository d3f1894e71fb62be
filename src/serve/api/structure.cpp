#include "serve/api/structure.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "edit/words.h"
#include "engine/form/schema_compiler.h"
#include "protocol/json_view.h"

namespace caret {
namespace {

constexpr size_t kMostTools = 512;
constexpr size_t kMostNameBytes = 128;
constexpr std::string_view kAnyObject = R"({"type": "object"})";
constexpr std::string_view kNoParameters = R"({"type": "object", "properties": {}})";

// A byte-order mark may come first.
JsonView Written(std::string_view text) { return JsonView::Of(text.substr(text.find('{'))); }

std::string TextOfSchema(const Field& schema, JsonView written) {
  if (!schema.is_object()) schema.Expect("a JSON Schema, as an object");
  return written ? std::string(written.raw()) : schema.Json();
}

// A remote model judges a schema by itself.
void CheckSchema(const Field& field, std::string_view schema, const Field& strict,
                 const Backend& backend) {
  const bool is_strict = strict.FlagOr(false);
  if (!backend.model().is_local()) return;
  std::set<std::string> unheld;
  try {
    unheld = CompileSchemas(std::array{schema}).unheld;
  } catch (const Error& error) {
    field.Refuse(fmt::format("cannot be used: {}", error.what()));
  }
  if (is_strict && !unheld.empty()) {
    field.Refuse(fmt::format(
        "has a '{}' that this server cannot hold an answer to. Leave out either that or 'strict'",
        *unheld.begin()));
  }
}

ToolSpec ReadTool(const Field& tool, JsonView written) {
  if (tool["type"].TextOr("function") != "function") tool["type"].Expect("'function'");
  const Field function = tool["function"];
  ToolSpec spec = {function["name"].Text(), function["description"].TextOr(""),
                   std::string(kNoParameters)};
  const auto is_plain = [](char c) {
    return IsWordByte(c) || std::string_view("-.:/").find(c) != std::string_view::npos;
  };
  if (spec.name.empty() || spec.name.size() > kMostNameBytes ||
      !std::ranges::all_of(spec.name, is_plain)) {
    function["name"].Expect(fmt::format("1 to {} letters, digits and _-.:/", kMostNameBytes));
  }
  if (const Field schema = function["parameters"]) {
    spec.parameters = TextOfSchema(schema, written["function"]["parameters"]);
  }
  return spec;
}

std::string ReadToolName(const Field& choice, const ChatPrompt& chat) {
  if (choice["type"].TextOr("function") != "function") choice["type"].Expect("'function'");
  const Field name = choice["function"]["name"];
  if (std::ranges::count(chat.tools, name.Text(), &ToolSpec::name) == 0) {
    name.Expect("the name of one of 'tools'");
  }
  return name.Text();
}

void KeepAllowedTools(const Field& allowed, ChatPrompt& chat) {
  if (allowed.size() == 0) allowed.Expect("an array of at least one tool");
  std::set<std::string> names;
  for (size_t i = 0; i < allowed.size(); ++i) names.insert(ReadToolName(allowed.At(i), chat));
  std::erase_if(chat.tools, [&](const ToolSpec& tool) { return !names.contains(tool.name); });
}

void ReadToolChoice(Field choice, ChatPrompt& chat) {
  if (choice.is_object() && choice["type"].TextOr("") == "allowed_tools") {
    KeepAllowedTools(choice["allowed_tools"]["tools"], chat);
    choice = choice["allowed_tools"]["mode"];
  }
  if (choice.is_object()) {
    chat.tool_choice = ToolChoice::kRequired;
    chat.required_tool = ReadToolName(choice, chat);
    return;
  }
  const std::string mode = choice.TextOr("auto");
  if (mode == "none") {
    chat.tool_choice = ToolChoice::kNone;
  } else if (mode == "required") {
    if (chat.tools.empty()) choice.Refuse("is 'required', but there are no 'tools'");
    chat.tool_choice = ToolChoice::kRequired;
  } else if (mode != "auto") {
    choice.Expect("'auto', 'none', 'required' or an object that names a function");
  }
}

}  // namespace

std::string ReadAnswerSchema(const Field& body, std::string_view text, const Backend& backend) {
  const Field format = body["response_format"];
  const std::string type = format["type"].TextOr("text");
  if (type != "text" && type != "json_object" && type != "json_schema") {
    format["type"].Expect("'text', 'json_object' or 'json_schema'");
  }
  const auto read = [&](const Field& field, JsonView written) {
    std::string schema = TextOfSchema(field, written);
    CheckSchema(field, schema, format["json_schema"]["strict"], backend);
    return schema;
  };
  // The first and the last are llama.cpp's.
  if (const Field schema = body["json_schema"]) {
    if (type == "json_schema") schema.Refuse("cannot be used with a schema in 'response_format'");
    return read(schema, Written(text)["json_schema"]);
  }
  if (type == "text") return {};
  const JsonView written = Written(text)["response_format"];
  if (type == "json_schema" && !format["schema"]) {
    return read(format["json_schema"]["schema"], written["json_schema"]["schema"]);
  }
  return format["schema"] ? read(format["schema"], written["schema"]) : std::string(kAnyObject);
}

AnswerForm ReadAnswerForm(const Field& body, std::string_view text, const Backend& backend) {
  std::string schema = ReadAnswerSchema(body, text, backend);
  if (schema.empty()) return {};
  if (!backend.model().is_local()) {
    body["json_schema"].Or(body["response_format"]).Refuse("needs a chat, with a remote model");
  }
  return {.choices = {{.schema = std::move(schema)}}};
}

std::vector<ToolSpec> ReadToolSpecs(const Field& body, std::string_view text) {
  if (body["functions"].size() > 0) body["functions"].Refuse("is not supported; send 'tools'");
  const Field tools = body["tools"];
  if (tools.size() > kMostTools) tools.Refuse(fmt::format("has over {} entries", kMostTools));
  std::vector<JsonView> written;
  if (tools.size() > 0) written = Written(text)["tools"].Items();
  written.resize(tools.size());
  std::vector<ToolSpec> specs;
  for (size_t i = 0; i < tools.size(); ++i) {
    ToolSpec spec = ReadTool(tools.At(i), written[i]);
    if (std::ranges::count(specs, spec.name, &ToolSpec::name) > 0) {
      tools.At(i)["function"]["name"].Refuse("is the name of an earlier tool");
    }
    specs.push_back(std::move(spec));
  }
  return specs;
}

void ReadTools(const Field& body, std::string_view text, const Backend& backend, ChatPrompt& chat) {
  chat.tools = ReadToolSpecs(body, text);
  for (size_t i = 0; i < chat.tools.size(); ++i) {
    const Field function = body["tools"].At(i)["function"];
    if (function["parameters"] && function["strict"].FlagOr(false)) {
      CheckSchema(function["parameters"], chat.tools[i].parameters, function["strict"], backend);
    }
  }
  ReadToolChoice(body["tool_choice"], chat);
  chat.parallel_calls = body["parallel_tool_calls"].FlagOr(true);
}

}  // namespace caret
