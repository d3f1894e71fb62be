# The kernels and their tests for a cross compiler, which has none of the system's libraries.
cmake_minimum_required(VERSION 3.22)
project(caret_arm LANGUAGES CXX)

get_filename_component(PROJECT_SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../../.." ABSOLUTE)
include("${PROJECT_SOURCE_DIR}/cmake/Toolchain.cmake")
include("${PROJECT_SOURCE_DIR}/cmake/Targets.cmake")

# fmt works as headers alone; the host's other headers must stay out of sight.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include")
file(CREATE_LINK /usr/include/fmt "${PROJECT_BINARY_DIR}/include/fmt" SYMBOLIC)

set(src "${PROJECT_SOURCE_DIR}/src")
add_library(caret_base STATIC "${src}/base/environment.cpp")
target_include_directories(caret_base PUBLIC "${src}")
target_include_directories(caret_base SYSTEM PUBLIC "${PROJECT_BINARY_DIR}/include")
target_compile_definitions(caret_base PUBLIC FMT_HEADER_ONLY)
add_subdirectory("${src}/kernels" kernels)

set(gtest /usr/src/googletest/googletest)
add_executable(kernels_test ../kernels_test.cpp ../vector_scan_test.cpp ../byte_scan_test.cpp
               "${gtest}/src/gtest-all.cc"
               "${gtest}/src/gtest_main.cc")
target_include_directories(kernels_test SYSTEM PRIVATE "${gtest}" "${gtest}/include")
target_compile_options(kernels_test PRIVATE -O0)
target_link_options(kernels_test PRIVATE -fuse-ld=bfd)
target_link_libraries(kernels_test PRIVATE caret_cpu_kernels Threads::Threads)
