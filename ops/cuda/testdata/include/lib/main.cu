#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <cstddef>
#include <cstdint>
#include <cooperative_groups.h>
#include <cuda/std/cstdint>
#include <cuda/std/limits>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

#include <far.h>
#include "a.h"
#include "../info.h"
#include "../top.h"
#include NAMED
#if 0
#include "nowhere.h"
#endif

static_assert(A + FAR + ONE == 4321, "each header is the one that a C compiler would take");
static_assert(FIRST == SECOND, "those that an option and a macro name are found too");
static_assert(sizeof(std::int64_t) == 8 && sizeof(uint16_t) == 2);
static_assert(INT32_MAX == INT_MAX && FLT_MAX == cuda::std::numeric_limits<float>::max());

extern "C" __global__ void widen(float *out, const __half *h, const __nv_bfloat16 *b) {
  assert(out != NULL);
  *out = fmaxf(-INFINITY, __half2float(*h) + __bfloat162float(*b));
}
