// Each element becomes the mean of itself and its two neighbours. A thread block
// loads its stretch into shared memory, with one more element at each end.
#include <stdint.h>

extern "C" __global__ void smooth(float *out, const float *in, int64_t n) {
  __shared__ float tile[THREADS + 2];
  const int64_t first = int64_t(blockIdx.x) * THREADS;
  for (int i = threadIdx.x; i < THREADS + 2; i += THREADS) {
    const int64_t at = first + i - 1;
#if BUG == 1  // The neighbour in the next block is left out.
    tile[i] = at >= 0 && at < n && i <= THREADS ? in[at] : 0;
#elif BUG == 2  // The result is right, but in[n] is read before the test.
    const float value = *(volatile const float *)&in[at < 0 ? 0 : at];
    tile[i] = at >= 0 && at < n ? value : 0;
#else
    tile[i] = at >= 0 && at < n ? in[at] : 0;
#endif
  }
  __syncthreads();

  // In the tile, a thread's own element is at thread + 1.
  const int thread = threadIdx.x;
  if (first + thread < n) {
    out[first + thread] = (tile[thread] + tile[thread + 1] + tile[thread + 2]) / 3;
  }
}
