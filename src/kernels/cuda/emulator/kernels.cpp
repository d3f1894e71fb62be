// Every kernel, compiled for the emulator.

#include "kernels/cuda/inference.cu"
#include "kernels/cuda/training.cu"
