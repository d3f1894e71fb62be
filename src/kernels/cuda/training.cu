// The kernels of libcaret_kernels. nvcc compiles this file, and so does the emulator.

#include "kernels/cuda/device/mxfp8_product.h"
