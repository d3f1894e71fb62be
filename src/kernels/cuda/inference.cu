// The kernels of the forward pass. nvcc compiles this file, and so does the emulator.

#include "kernels/cuda/device/attention.h"
#include "kernels/cuda/device/rows.h"
#include "kernels/cuda/device/stream_product.h"
#include "kernels/cuda/device/tile_product.h"
#include "kernels/cuda/device/warp_decode.h"
