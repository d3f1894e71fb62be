// What nvcc made of the kernels, for every architecture. cmake/Cuda.cmake writes the definitions.
#pragma once

#include <cstddef>
#include <span>

namespace caret::cuda {

// Of inference.cu in the binary, and of training.cu in libcaret_kernels. Empty without nvcc.
std::span<const std::byte> KernelImage();

// 0 without nvcc.
int ToolkitMajorVersion();

}  // namespace caret::cuda
