#include "serve/api/weights_route.h"

#include "base/error.h"
#include "serve/http/http.h"

namespace caret {

std::unique_ptr<Backend> LoadOrderedWeights(const Field& body, const WeightsLoader& load) {
  for (const auto& [name, field] : body.Members()) {
    // Passed over, a misspelt "adapter" would have the base model answer under the new version.
    if (name != "model" && name != "adapter" && name != "version") field.Refuse("is not known");
    if (!field) continue;
    const std::string& text = field.Text();
    if (name == "version") {
      if (text.empty() || text.size() > 200) field.Expect("a name of 1 to 200 bytes");
    } else if (!text.starts_with('/') || text.find('\0') != text.npos) {
      field.Expect("an absolute path on the server");
    }
  }
  try {
    return load({body["model"].TextOr(""), body["adapter"].TextOr(""), body["version"].Text()});
  } catch (const Error& error) {
    if (error.code() != Code::kBadModel && error.code() != Code::kNotFound) throw;
    throw HttpError(400, error.what());
  }
}

}  // namespace caret
