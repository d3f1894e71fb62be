find_package(nlohmann_json REQUIRED)
caret_library(protocol caret_base nlohmann_json::nlohmann_json)
