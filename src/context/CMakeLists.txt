find_package(nlohmann_json REQUIRED)
pkg_check_modules(XML REQUIRED libxml-2.0)  # Only its headers: docs/html.cpp loads it at run time.
caret_library(context caret_index caret_edit nlohmann_json::nlohmann_json)
target_include_directories(caret_context SYSTEM PRIVATE ${XML_INCLUDE_DIRS})
