// The timed loops of a bench. They follow ucx_perftest's tag_lat, tag_bw,
// ucp_put_lat, ucp_put_bw, ucp_get, ucp_am_lat and ucp_am_bw.
#ifndef RUNNER_UCX_BENCH_H
#define RUNNER_UCX_BENCH_H

#include "remote.h"

typedef enum { UX_LOOP_TAG, UX_LOOP_PUT, UX_LOOP_GET, UX_LOOP_ACTIVE } ux_loop_op;

typedef struct {
	ux_loop_op op;
	uintptr_t send, receive;
	size_t size;
	uint64_t send_tag, receive_tag;
	// remote is where puts go or gets come from, by key.
	uint64_t remote;
	void *key;
	// The end that leads sends first, and keeps the time.
	bool leads, streams;
	// unanswered says that the end that leads waits for each put or get to arrive, and the other end sends nothing.
	bool unanswered;
	int64_t count;
} ux_loop;

// ux_run_loop runs count round trips or streams count messages, and sets
// elapsed_ns. Where round_trips_ns is given, it gets the time of each round trip.
// The loop gives up once another thread sets stop. After a failure, requests may still be using the buffers.
ux_status ux_run_loop(ux_worker *w, ux_endpoint *e, const ux_loop *loop, const int32_t *stop,
	int64_t *round_trips_ns, int64_t *elapsed_ns);

#endif
