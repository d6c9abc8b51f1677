// Runs just before timed work. Reading pushes everything else out of L2 and,
// unlike writing, leaves no dirty lines for the timed work to pay for. Idling
// lets the host queue that work and its events, so that they run without a gap.
#include "params.h"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) lead_in(const LeadInParams p) {
  uint64_t thread = uint64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x;
  auto vectors = reinterpret_cast<uint4 *>(p.address);
  uint32_t bits = 0;
  for (uint64_t i = thread; i < p.size / 16; i += uint64_t(gridDim.x) * BLOCK_THREADS) {
    uint4 v = __ldcg(vectors + i);
    bits |= v.x | v.y | v.z | v.w;
  }
  // The buffer holds zeros, but the compiler cannot know, and must keep the loads.
  if (bits) vectors[thread].x = 0;

  if (thread == 0)
    for (uint64_t start = clock64(); clock64() - start < p.cycles;) {}
}
