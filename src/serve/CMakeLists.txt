find_package(Boost REQUIRED)
find_package(nlohmann_json REQUIRED)
caret_library(serve caret_agent caret_gym caret_index caret_models caret_protocol caret_rewrite
  caret_tab Boost::boost nlohmann_json::nlohmann_json)

set(web "${PROJECT_SOURCE_DIR}/web")
file(GLOB web_files CONFIGURE_DEPENDS "${web}/*.html" "${web}/*.css" "${web}/*.js" "${web}/*.svg")
list(JOIN web_files "|" web_list)
add_custom_command(OUTPUT web_files.cpp VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${web_list}" -DOUTPUT=web_files.cpp
          -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  DEPENDS ${web_files} "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")
target_sources(caret_serve PRIVATE web_files.cpp)
