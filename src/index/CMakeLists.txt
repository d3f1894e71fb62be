find_package(nlohmann_json REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
find_library(STEMMER stemmer REQUIRED)
caret_library(index caret_models caret_workspace caret_syntax nlohmann_json::nlohmann_json
              PkgConfig::RE2 ${STEMMER})
