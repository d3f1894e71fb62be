# Benchmarks and their helper programs. None is part of the product; bench/run.sh builds them.
# ./caret reads this file without the benchmarks' packages, so nothing here may be REQUIRED.

add_executable(run_jailed run_jailed.cpp)
target_link_libraries(run_jailed PRIVATE caret_sandbox)
add_executable(tokenize tokenize.cpp)
target_link_libraries(tokenize PRIVATE caret_engine)

add_executable(embed_bench embed.cpp)
target_link_libraries(embed_bench PRIVATE caret_models)

add_executable(daemon_bench daemon_bench.cpp)
target_link_libraries(daemon_bench PRIVATE caret_serve)

add_executable(shadow_bench shadow_bench.cpp)
target_link_libraries(shadow_bench PRIVATE caret_agent)
add_dependencies(shadow_bench caret)

add_executable(pass_bench pass_bench.cpp machine_limits.cpp)
target_link_libraries(pass_bench PRIVATE caret_engine)

# These borrow the tests' random models.
add_library(random_model STATIC ../tests/engine/random_model.cpp)
target_include_directories(random_model PUBLIC ../tests)
target_link_libraries(random_model PUBLIC caret_engine)

add_executable(experts_bench experts_bench.cpp expert_centric.cpp machine_limits.cpp)
target_link_libraries(experts_bench PRIVATE random_model)
set_source_files_properties(expert_centric.cpp PROPERTIES COMPILE_OPTIONS -O3)

add_executable(gpu_bench gpu_bench.cpp)
target_link_libraries(gpu_bench PRIVATE random_model)

add_executable(form_bench form_bench.cpp)
target_link_libraries(form_bench PRIVATE caret_engine)

add_executable(keystroke_bench keystroke_bench.cpp)
target_link_libraries(keystroke_bench PRIVATE caret_models)

find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(kernels_bench kernels_bench.cpp machine_limits.cpp)
  target_link_libraries(kernels_bench PRIVATE caret_engine benchmark::benchmark)
endif()

add_executable(vectors_bench vectors_bench.cpp)
target_link_libraries(vectors_bench PRIVATE caret_index)

add_executable(checkpoint_bench checkpoint_bench.cpp)
target_link_libraries(checkpoint_bench PRIVATE caret_workspace)

add_executable(sandbox_bench sandbox_bench.cpp)
target_link_libraries(sandbox_bench PRIVATE caret_agent)
