#include "kernels/training/caret_kernels.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <string>

#include "base/error.h"
#include "kernels/cuda/driver.h"
#include "kernels/mxfp8.h"
#include "kernels/training/grouped_product.h"

namespace caret {
namespace {

constexpr int kMostWidth = 1 << 20;
constexpr int kMostTokens = 1 << 30;
constexpr int kMostGroups = 1 << 16;
constexpr int kDeviceOrdinalAttribute = 9;  // As cuda.h numbers it.

thread_local std::string last_error;

template <class Work>
int Guarded(const Work& work) {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    last_error = error.what();
    return 1;
  }
}

void Require(bool holds, std::string_view rule) {
  if (!holds) throw Error(Code::kBadInput, "{}", rule);
}

const caret_expert_layer& Checked(const caret_expert_layer* given) {
  Require(given != nullptr, "the layer is null");
  const caret_expert_layer& layer = *given;
  Require(layer.version == CARET_KERNELS_VERSION, "the layer's version is not one that we know");
  Require(layer.type == CARET_FLOAT32 || layer.type == CARET_BFLOAT16,
          "the type must be CARET_FLOAT32 or CARET_BFLOAT16");
  Require(layer.device == CARET_CPU || layer.device == CARET_CUDA,
          "the device must be CARET_CPU or CARET_CUDA");
  Require(layer.threads >= 0 && layer.threads <= 1024, "threads must be from 0 to 1024");
  Require(layer.tokens >= 0 && layer.tokens <= kMostTokens, "tokens must be from 0 to 2^30");
  Require(layer.experts > 0 && layer.experts <= kMostGroups, "experts must be from 1 to 2^16");
  Require(std::min(layer.inputs, layer.outputs) > 0 &&
              std::max(layer.inputs, layer.outputs) <= kMostWidth,
          "inputs and outputs must be from 1 to 2^20");
  Require(layer.offsets != nullptr, "the offsets are null");
  if (layer.device == CARET_CUDA) return layer;
  const std::span offsets(layer.offsets, layer.experts + 1);
  Require(offsets.front() == 0 && offsets.back() == layer.tokens && std::ranges::is_sorted(offsets),
          "the offsets must rise from 0 to the number of tokens");
  return layer;
}

// [tokens][width].
StridedMatrix TokenRows(const caret_expert_layer& layer, const void* data, int width) {
  Require(data != nullptr || layer.tokens == 0, "an array is null");
  return {const_cast<void*>(data), layer.type == CARET_BFLOAT16, width, 1, 0};
}

StridedMatrix ExpertMatrices(const caret_expert_layer& layer, const void* data) {
  Require(data != nullptr, "an array is null");
  return {const_cast<void*>(data), layer.type == CARET_BFLOAT16, layer.inputs, 1,
          int64_t{layer.inputs} * layer.outputs};
}

StridedMatrix Transposed(StridedMatrix matrix) {
  std::swap(matrix.row_stride, matrix.column_stride);
  return matrix;
}

// On whichever GPU holds the arrays, in the context that CUDA's runtime, and so PyTorch, uses.
class GpuProducts {
 public:
  void Multiply(const GroupedProduct& product, cuda::Handle stream) {
    const int device = DeviceOf(product.offsets);
    for (const void* array : {product.a.data, product.b.data, product.out.data}) {
      Require(array == nullptr || DeviceOf(array) == device, "the arrays are on different GPUs");
    }
    const cuda::CurrentContext current(driver_, ContextOf(device));
    const auto tiles = [](int64_t count) { return (count + cuda::kMxTile - 1) / cuda::kMxTile; };
    const int64_t row_tiles = product.sums_tokens ? product.experts * tiles(product.rows)
                                                  : product.experts + tiles(product.rows);
    cuda::MxProductArguments arguments = {product};
    void* pointer = &arguments;
    driver_.Check(driver_.launch(kernel_, row_tiles, tiles(product.columns), 1, 2 * cuda::kMxTile,
                                 1, 1, 0, stream, &pointer, nullptr),
                  "start a kernel");
  }

 private:
  int DeviceOf(const void* array) const {
    int ordinal = 0;
    Require(driver_.pointer_attribute(&ordinal, kDeviceOrdinalAttribute, array) == 0,
            "the device is CARET_CUDA, but an array is not in a GPU's memory");
    return ordinal;
  }

  cuda::Handle ContextOf(int ordinal) {
    const std::scoped_lock lock(mutex_);
    cuda::Handle& context = contexts_[ordinal];
    if (int device = 0; context == nullptr) {
      driver_.Check(driver_.get_device(&device, ordinal), "be found");
      driver_.Check(driver_.retain_context(&context, device), "start");
    }
    return context;
  }

  cuda::Driver driver_;
  cuda::Handle kernel_ =
      driver_.FindKernel(driver_.LoadKernels(), cuda::MxProductArguments::kKernel);
  std::mutex mutex_;
  std::map<int, cuda::Handle> contexts_;
};

void Multiply(const caret_expert_layer& layer, GroupedProduct product) {
  product.offsets = layer.offsets;
  product.experts = layer.experts;
  if (layer.device == CARET_CPU) return MultiplyOnCpu(product, layer.threads);
  static GpuProducts gpus;
  gpus.Multiply(product, layer.stream);
}

}  // namespace
}  // namespace caret

using namespace caret;

int caret_mxfp8_forward(const caret_expert_layer* layer, const void* x, const void* w, void* y) {
  return Guarded([&] {
    const caret_expert_layer& l = Checked(layer);
    Multiply(l, {TokenRows(l, x, l.inputs), ExpertMatrices(l, w), TokenRows(l, y, l.outputs),
                 l.tokens, l.outputs, l.inputs});
  });
}

int caret_mxfp8_input_gradient(const caret_expert_layer* layer, const void* dy, const void* w,
                               void* dx) {
  return Guarded([&] {
    const caret_expert_layer& l = Checked(layer);
    Multiply(l, {TokenRows(l, dy, l.outputs), Transposed(ExpertMatrices(l, w)),
                 TokenRows(l, dx, l.inputs), l.tokens, l.inputs, l.outputs});
  });
}

int caret_mxfp8_weight_gradient(const caret_expert_layer* layer, const void* dy, const void* x,
                                void* dw) {
  return Guarded([&] {
    const caret_expert_layer& l = Checked(layer);
    Multiply(l, {.a = Transposed(TokenRows(l, dy, l.outputs)),
                 .b = Transposed(TokenRows(l, x, l.inputs)),
                 .out = ExpertMatrices(l, dw),
                 .rows = l.outputs,
                 .columns = l.inputs,
                 .depth = l.tokens,
                 .sums_tokens = true});
  });
}

int caret_mxfp8_quantize(const float* values, int64_t blocks, uint8_t* codes, uint8_t* scales) {
  return Guarded([&] {
    Require(blocks == 0 || (blocks > 0 && values && codes && scales),
            "an array is null, or the count is negative");
    for (int64_t i = 0; i < blocks; ++i) {
      scales[i] = QuantizeMxBlock(values + i * kMxBlockValues, codes + i * kMxBlockValues);
    }
  });
}

int caret_mxfp8_dequantize(const uint8_t* codes, const uint8_t* scales, int64_t blocks,
                           float* values) {
  return Guarded([&] {
    Require(blocks == 0 || (blocks > 0 && values && codes && scales),
            "an array is null, or the count is negative");
    for (int64_t i = 0; i < blocks * kMxBlockValues; ++i) {
      values[i] = E4M3ToFloat(codes[i]) * MxScaleToFloat(scales[i / kMxBlockValues]);
    }
  });
}

const char* caret_kernels_error() { return last_error.c_str(); }
