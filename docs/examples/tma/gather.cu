// Gathers the pages of a KV cache by TMA. A page is a box of TOKENS rows of ROW bf16 elements.
// Each thread block, of one thread, loads the page that the table names and stores it in order.
#include <cuda.h>
#include <stdint.h>

constexpr uint32_t PAGE_BYTES = TOKENS * ROW * 2;

__device__ uint32_t shared_address(const void *p) { return __cvta_generic_to_shared(p); }

__device__ void copy_page(const CUtensorMap *to, const CUtensorMap *from, const int *table) {
  __shared__ alignas(1024) char page[PAGE_BYTES];
  __shared__ uint64_t barrier;
  const uint32_t tile = shared_address(page), arrived = shared_address(&barrier);
#if BUG == 1  // The coordinate counts rows, and this is a number of pages.
  const int from_row = table[blockIdx.x];
#else
  const int from_row = table[blockIdx.x] * TOKENS;
#endif
  const int to_row = blockIdx.x * TOKENS;

  // Load the page, and wait for its bytes.
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(arrived) : "memory");
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(arrived), "r"(PAGE_BYTES) : "memory");
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, %2}], [%3];"
               ::"r"(tile), "l"(from), "r"(from_row), "r"(arrived) : "memory");
  for (uint32_t done = 0; !done;)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(arrived) : "memory");

  // Store it, and wait until it is written.
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, %1}], [%2];"
               ::"l"(to), "r"(to_row), "r"(tile) : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

extern "C" __global__ void gather(const __grid_constant__ CUtensorMap to, const __grid_constant__ CUtensorMap from,
                                  const int *table) {
  copy_page(&to, &from, table);
}

// The same with the two maps in device memory, which the kernel must acquire first.
extern "C" __global__ void gather_from_memory(const CUtensorMap *maps, const int *table) {
  for (int i = 0; i < 2; i++)
    asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(maps + i) : "memory");
  copy_page(maps, maps + 1, table);
}
