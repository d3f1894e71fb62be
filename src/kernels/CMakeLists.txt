file(GLOB sources CONFIGURE_DEPENDS *.cpp cpu/*.cpp)
add_library(caret_cpu_kernels OBJECT ${sources})
target_link_libraries(caret_cpu_kernels PUBLIC caret_base)
target_compile_options(caret_cpu_kernels PRIVATE -O3 -fPIC -fvisibility=hidden)

# Only these files may use more than the baseline instructions; isa.cpp checks the CPU first.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(cpu/avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mf16c")
  set_source_files_properties(cpu/byte_scan_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(cpu/avx512.cpp PROPERTIES COMPILE_OPTIONS
    "-mavx512f;-mavx512bw;-mavx512dq;-mavx512vl;-mavx512vnni;-mfma;-mf16c")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set_source_files_properties(cpu/neon.cpp PROPERTIES COMPILE_OPTIONS "-march=armv8.2-a+dotprod")
endif()
if(CMAKE_CROSSCOMPILING)  # For the tests of NEON, which need no more.
  return()
endif()

include("${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake")
cuda_image(inference 75=75 80=80,90,100,120)
cuda_image(training 75=75,80,87 89=89,90,100,120)

add_library(caret_kernels STATIC cuda/driver.cpp cuda/gpu.cpp inference_image.cpp)
target_link_libraries(caret_kernels PRIVATE caret_cpu_kernels PUBLIC caret_base)

# libcaret_kernels.so, for the trainer. It takes the little that it needs of base/ as source, so
# that it depends on no other library.
set(base "${PROJECT_SOURCE_DIR}/src/base")
add_library(kernels_library SHARED training/caret_kernels.cpp training/cpu_product.cpp
  cuda/driver.cpp training_image.cpp $<TARGET_OBJECTS:caret_cpu_kernels> "${base}/environment.cpp"
  "${base}/error.cpp" "${base}/folder.cpp" "${base}/os/machine.cpp" "${base}/shared_library.cpp"
  "${base}/thread_pool.cpp")
target_include_directories(kernels_library PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(kernels_library PRIVATE FMT_HEADER_ONLY)
target_compile_options(kernels_library PRIVATE -fvisibility=hidden)
target_link_libraries(kernels_library PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(kernels_library PRIVATE $<$<NOT:$<BOOL:${CARET_SANITIZE}>>:-Wl,--no-undefined>)
set_source_files_properties(training/cpu_product.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_target_properties(kernels_library PROPERTIES OUTPUT_NAME caret_kernels EXCLUDE_FROM_ALL ON
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
install(TARGETS kernels_library LIBRARY DESTINATION lib OPTIONAL)
install(FILES training/caret_kernels.h DESTINATION include)

# The emulator, for tests. It stops at a misaligned load or an index out of bounds, as a GPU might.
# The other sanitizers cannot follow its fibers.
find_library(BOOST_CONTEXT boost_context)
if(nvcc AND BOOST_CONTEXT)
  file(GLOB sources CONFIGURE_DEPENDS cuda/emulator/*.cpp)
  add_library(cuda_emulator SHARED EXCLUDE_FROM_ALL ${sources})
  target_include_directories(cuda_emulator PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_include_directories(cuda_emulator SYSTEM PRIVATE "${cuda_headers}")
  target_compile_options(cuda_emulator PRIVATE -fno-strict-aliasing -fno-sanitize=all
    -fsanitize=alignment,bounds -fsanitize-undefined-trap-on-error -fno-semantic-interposition)
  target_link_libraries(cuda_emulator PRIVATE "${BOOST_CONTEXT}")
  target_link_options(cuda_emulator PRIVATE -Wl,-Bsymbolic)
  set_target_properties(cuda_emulator PROPERTIES OUTPUT_NAME caret_cuda_emulator
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
endif()
