// One bug for each tool of compute-sanitizer, by which a worker sees that the tool watches it.
// Each runs as one block of 64 threads, on 1024 bytes that nothing has written.

extern "C" __global__ void memcheck(int *p) {
  if (threadIdx.x == 0) p[0] = p[256];
}

extern "C" __global__ void racecheck(int *p) {
  __shared__ volatile int cell;
  cell = threadIdx.x;
  p[threadIdx.x] = cell;
}

extern "C" __global__ void initcheck(int *p) {
  if (threadIdx.x == 0) p[0] = p[1];
}

extern "C" __global__ void synccheck(int *p) {
  if (threadIdx.x < 17) __syncwarp(0xffff);
  p[0] = 1;
}
