# tests/NAME/ is built as NAME_test, against the library of src/NAME/.
find_package(GTest)
if(NOT GTest_FOUND)
  return()
endif()

# Tests take far longer to compile than to run.
add_compile_options(-O0)
precompiled_headers(test_headers HEADERS <random> <gmock/gmock.h> LIBRARIES GTest::gmock)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC caret_base GTest::gtest)

add_custom_target(unit_tests)
file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
foreach(name IN LISTS folders)
  if(TARGET caret_${name})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
    if(sources)
      add_executable(${name}_test ${sources})
      target_link_libraries(${name}_test PRIVATE test_support caret_${name} GTest::gmock)
      use_precompiled(${name}_test test_headers)
      compile_together(${name}_test ${sources})
      add_dependencies(unit_tests ${name}_test)
      add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
    endif()
  endif()
endforeach()

# A shadow runs in a process of that program.
add_dependencies(agent_test caret)
# These are loaded, not linked.
add_dependencies(kernels_test kernels_library)
if(TARGET cuda_emulator)
  add_dependencies(engine_test cuda_emulator)
  add_dependencies(kernels_test cuda_emulator)
  add_dependencies(serve_test cuda_emulator)
endif()
