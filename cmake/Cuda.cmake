# The CUDA kernels. They are compiled if there is an nvcc of CUDA 13, and otherwise left out.
#
# Only the pinned one that `make cuda` installs is looked for. -DCARET_NVCC=PATH names another.

set(CARET_NVCC "" CACHE FILEPATH "The nvcc to use, of CUDA 13 or later")
file(GLOB nvcc CONFIGURE_DEPENDS
     "${PROJECT_SOURCE_DIR}/build/venv-cuda/lib/python*/site-packages/nvidia/cu13/bin/nvcc")
if(CARET_NVCC)
  set(nvcc "${CARET_NVCC}")
endif()

set(cuda_major 0)
if(nvcc)
  execute_process(COMMAND "${nvcc}" --version OUTPUT_VARIABLE version COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE ".*release ([0-9]+).*" "\\1" cuda_major "${version}")
  get_filename_component(cuda_headers "${nvcc}/../../include" ABSOLUTE)
endif()

# cuda_image(NAME PTX=MACHINE,...) compiles cuda/NAME.cu, and writes NAME_image.cpp, which defines
# what kernels/cuda/images.h declares. ptxas's report is left in NAME.ptxas.
#
# Machine code also runs on later GPUs of its major version. The last PTX is kept, for the driver to
# compile on any others. Each PTX costs a pass of the slowest stage, so there is one only where the
# source differs.
function(cuda_image name)
  set(image "${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin")
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}_image.cpp")
  set(include "")
  if(nvcc)
    set(targets "")
    foreach(entry IN LISTS ARGN)
      string(REGEX MATCHALL "[0-9]+" machines "${entry}")
      list(POP_FRONT machines ptx)
      foreach(machine IN LISTS machines)
        list(APPEND targets "-gencode=arch=compute_${ptx},code=sm_${machine}")
      endforeach()
    endforeach()
    # As on the CPU, a fused multiply-add is only ever asked for by name.
    add_custom_command(
      OUTPUT "${image}" BYPRODUCTS "${name}.ptxas" DEPFILE "${image}.d"
      DEPENDS cuda/${name}.cu COMMENT "Compiling the CUDA kernels of ${name}" VERBATIM
      COMMAND sh -c "\"$@\" 2>${name}.ptxas || { cat ${name}.ptxas; exit 1; }" nvcc
              "${nvcc}" -ccbin "${CMAKE_CXX_COMPILER}" -std=c++20 --expt-relaxed-constexpr
              --fmad=false -Werror all-warnings -Xptxas -v "-I${PROJECT_SOURCE_DIR}/src"
              ${targets} "-gencode=arch=compute_${ptx},code=compute_${ptx}"
              -MD -MF "${image}.d" -fatbin "${CMAKE_CURRENT_SOURCE_DIR}/cuda/${name}.cu"
              -o "${image}")
    set(include ".incbin \"${image}\"")
    set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${image}")
  endif()
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [=[
#include "kernels/cuda/images.h"

asm(R"(.pushsection .rodata
.balign 16
caret_image_start:
@include@
caret_image_end:
.popsection)");
extern "C" [[gnu::visibility("hidden")]] const std::byte caret_image_start[], caret_image_end[];

std::span<const std::byte> caret::cuda::KernelImage() { return {caret_image_start, caret_image_end}; }
int caret::cuda::ToolkitMajorVersion() { return @cuda_major@; }
]=])
endfunction()
