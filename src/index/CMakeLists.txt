find_package(nlohmann_json REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
find_library(STEMMER stemmer REQUIRED)
caret_library(index caret_models caret_workspace caret_syntax nlohmann_json::nlohmann_json
              PkgConfig::RE2 ${STEMMER})

# ICU is needed only here, to write the tables of Unicode that regexes use.
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)
add_executable(unicode_tables grep/pattern/tables/main.cpp)
target_include_directories(unicode_tables PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(unicode_tables PRIVATE PkgConfig::ICU)
add_custom_command(OUTPUT unicode_tables.cpp COMMAND unicode_tables unicode_tables.cpp
                   DEPENDS unicode_tables)
target_sources(caret_index PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/unicode_tables.cpp")
