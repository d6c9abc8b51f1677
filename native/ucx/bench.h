// The timed loops of a bench. They follow ucx_perftest's tag_lat and tag_bw.
#ifndef RUNNER_UCX_BENCH_H
#define RUNNER_UCX_BENCH_H

#include "worker.h"

typedef struct {
	uintptr_t send, receive;
	size_t size;
	uint64_t send_tag, receive_tag;
	// The end that leads sends first, and keeps the time.
	bool leads, streams;
	int64_t count, timeout_ns;
} ux_loop;

// ux_run_loop runs count round trips or streams count messages, and sets
// elapsed_ns. Where round_trips_ns is given, it gets the time of each. After a
// failure, requests may still be using the buffers.
ux_status ux_run_loop(ux_worker *w, ux_endpoint *e, const ux_loop *loop, int64_t *round_trips_ns, int64_t *elapsed_ns);

// ux_map registers size bytes at *address or, if that is 0, allocates them as well.
ux_status ux_map(void *context, uintptr_t *address, size_t size, void **handle);
ux_status ux_unmap(void *context, void *handle);

#endif
