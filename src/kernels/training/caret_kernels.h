/* libcaret_kernels: the products for training a layer of experts in MXFP8. See docs/mxfp8.md.
 *
 * Tokens are sorted by expert: expert e has rows offsets[e] up to offsets[e + 1]. Arrays are dense,
 * with the last index fastest, and all of one type. Each product quantizes both its operands on the
 * way, in blocks of 32 along the index that it sums over, and sums in float32.
 *
 * Every function returns 0, or else 1 and leaves a message for caret_kernels_error().
 * Any thread may call them. */
#ifndef CARET_KERNELS_H
#define CARET_KERNELS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-identifier-naming, modernize-use-using): this is C. */

enum { CARET_KERNELS_VERSION = 1 };
enum { CARET_FLOAT32 = 0, CARET_BFLOAT16 = 1 };
enum { CARET_CPU = 0, CARET_CUDA = 1 };

typedef struct caret_expert_layer {
  int32_t version; /* CARET_KERNELS_VERSION, as the caller knew it. */
  int32_t type;
  int32_t device;  /* Where all the arrays are, `offsets` too. */
  int32_t threads; /* For the CPU. 0 is one for each performance core. */
  void* stream;    /* For CUDA: the work is queued on this CUstream, and not waited for. */
  int32_t tokens;
  int32_t experts;
  int32_t inputs;
  int32_t outputs;
  const int32_t* offsets; /* experts + 1 of them, rising from 0 to `tokens`. */
} caret_expert_layer;

/* y[tokens][outputs] from x[tokens][inputs] and w[experts][outputs][inputs]. */
int caret_mxfp8_forward(const caret_expert_layer* layer, const void* x, const void* w, void* y);

/* dx[tokens][inputs] from dy[tokens][outputs] and w. */
int caret_mxfp8_input_gradient(const caret_expert_layer* layer, const void* dy, const void* w,
                               void* dx);

/* dw[experts][outputs][inputs] from dy and x. An expert's blocks start at its first token, and one
 * without tokens gets zeros. */
int caret_mxfp8_weight_gradient(const caret_expert_layer* layer, const void* dy, const void* x,
                                void* dw);

/* On the CPU: 32 * `blocks` values, to as many E4M3 codes and one E8M0 scale a block; and back. */
int caret_mxfp8_quantize(const float* values, int64_t blocks, uint8_t* codes, uint8_t* scales);
int caret_mxfp8_dequantize(const uint8_t* codes, const uint8_t* scales, int64_t blocks,
                           float* values);

/* Of this thread's last failure. */
const char* caret_kernels_error(void);

/* NOLINTEND(readability-identifier-naming, modernize-use-using) */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
