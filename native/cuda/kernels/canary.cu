// A planted bug for each tool of compute-sanitizer, so that a worker can check that the tool watches it.
// Each kernel runs as one block of 64 threads, on 1024 bytes that nothing has written.

// Reads past the end of the buffer.
extern "C" __global__ void memcheck(int *p) {
  if (threadIdx.x == 0) p[0] = p[256];
}

// Writes one cell of shared memory from every thread.
extern "C" __global__ void racecheck(int *p) {
  __shared__ volatile int cell;
  cell = threadIdx.x;
  p[threadIdx.x] = cell;
}

// Reads memory that nothing has written.
extern "C" __global__ void initcheck(int *p) {
  if (threadIdx.x == 0) p[0] = p[1];
}

// Brings 17 threads to a barrier whose mask names 16.
extern "C" __global__ void synccheck(int *p) {
  if (threadIdx.x < 17) __syncwarp(0xffff);
  p[0] = 1;
}
