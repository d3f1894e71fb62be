find_package(nlohmann_json REQUIRED)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
caret_library(engine caret_kernels caret_protocol nlohmann_json::nlohmann_json PkgConfig::PCRE2
              PkgConfig::UTF8PROC)

# Their plain loops run for every token of every layer, and -O2 leaves those scalar.
set_source_files_properties(attention.cpp experts.cpp transformer.cpp embedding/bert.cpp
                            PROPERTIES COMPILE_OPTIONS -O3)
