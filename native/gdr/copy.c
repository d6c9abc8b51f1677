#include "copy.h"

#include <string.h>
#include <time.h>

void runner_gdr_fence(void) {
#if defined(__x86_64__)
	__asm__ volatile("sfence" ::: "memory");
#elif defined(__aarch64__)
	__asm__ volatile("dmb st" ::: "memory");
#else
	__sync_synchronize();
#endif
}

int runner_gdr_copy(void *copier, gdr_handle handle, uintptr_t to, uintptr_t from, size_t size) {
	if (copier)
		return ((gdr_copier)copier)(handle, (void *)to, (const void *)from, size);
	memmove((void *)to, (const void *)from, size);
	runner_gdr_fence();
	return 0;
}

static int64_t now_ns(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

int runner_gdr_time(void *copier, gdr_handle handle, uintptr_t to, uintptr_t from, size_t size,
		int64_t *samples, size_t count) {
	// Touching the samples first keeps their page faults out of the timings.
	memset(samples, 0, count * sizeof *samples);
	// One reading of the clock ends a sample and starts the next.
	int64_t start = now_ns();
	for (size_t i = 0; i < count; i++) {
		int status = runner_gdr_copy(copier, handle, to, from, size);
		if (status)
			return status;
		int64_t end = now_ns();
		samples[i] = end - start;
		start = end;
	}
	return 0;
}
