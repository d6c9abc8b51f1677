// Subtracts the largest element from every element, as a softmax does first.
// No thread block may go on until all have added their part to the maximum.
#include <cooperative_groups.h>

extern "C" __global__ void normalize(int *x, int *largest, int n) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
#if BUG == 1  // Each thread block finds the maximum of only its own elements.
  __shared__ int own;
  if (threadIdx.x == 0) own = 0;
  __syncthreads();
  largest = &own;
#endif
  for (int i = grid.thread_rank(); i < n; i += grid.size()) atomicMax(largest, x[i]);
  grid.sync();
  for (int i = grid.thread_rank(); i < n; i += grid.size()) x[i] -= *(volatile int *)largest;
}

// The same in a single thread.
extern "C" __global__ void reference(int *x, int n) {
  int largest = 0;
  for (int i = 0; i < n; i++) largest = max(largest, x[i]);
  for (int i = 0; i < n; i++) x[i] -= largest;
}
