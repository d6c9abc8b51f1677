// Kernels that go wrong, for broken.yaml.
//
//   nvcc -ptx -arch=sm_75 broken.cu
//
// The PTX beside this file has its .version lowered to 8.0, so that every CUDA 12 driver takes it.

#include <stdint.h>

#define KERNEL(name)                                                                                          \
  extern "C" __global__ void name(volatile uint8_t *primary, uint8_t *, const uint32_t *, const int32_t *,    \
                                  const volatile int32_t *offsets, int64_t batch, int64_t heads,              \
                                  int64_t planes, int64_t row_bytes, int64_t tokens_per_block, int64_t max_blocks)

KERNEL(faults) { primary[int64_t{1} << 46] = 1; }

KERNEL(never_ends) {
  while (offsets[0] == 0) {
  }
}

KERNEL(does_nothing) {}

KERNEL(writes_past_the_pool) {
  const int64_t end = batch * planes * max_blocks * heads * tokens_per_block * row_bytes;
  primary[end] = ~primary[end];
}
