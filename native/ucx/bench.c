#include <sched.h>
#include <time.h>
#include "bench.h"

// WINDOW is how many messages of a stream are in flight.
enum { WINDOW = 32 };

// run is a loop in progress. After the first failure, its calls do nothing.
typedef struct {
	ux_loop loop;
	void *worker;
	ux_endpoint *endpoint;
	ux_request_param send_param, receive_param;
	int64_t deadline;
	unsigned polls;
	ux_status status;
} run;

static inline int64_t now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000ll + t.tv_nsec;
}

// pending gives the request that a call started, or NULL if it has ended.
static inline void *pending(run *r, void *result) {
	ux_status status = ux_status_of(result);
	if (status == UX_UCS_INPROGRESS)
		return result;
	r->status = status;
	return NULL;
}

static inline void *post_send(run *r, size_t size) {
	if (r->status != UX_UCS_OK)
		return NULL;
	return pending(r, ux.ucp_tag_send_nbx(r->endpoint->handle, (void *)r->loop.send, size, r->loop.send_tag, &r->send_param));
}

static inline void *post_receive(run *r, size_t size) {
	if (r->status != UX_UCS_OK)
		return NULL;
	return pending(r, ux.ucp_tag_recv_nbx(r->worker, (void *)r->loop.receive, size, r->loop.receive_tag, ~0ull, &r->receive_param));
}

static inline void finish(run *r, void *request) {
	if (!request)
		return;
	ux_status status = r->status;
	for (unsigned waited = 0; r->status == UX_UCS_OK && (status = ux.ucp_request_check_status(request)) == UX_UCS_INPROGRESS; waited++) {
		ux.ucp_worker_progress(r->worker);
		if (++r->polls % 1024 != 0)
			continue;
		r->status = now() > r->deadline ? UX_UCS_ERR_TIMED_OUT : r->endpoint->failure;
		// After so long, the other end may be waiting for this very core.
		if (waited >= 1024)
			sched_yield();
	}
	if (r->status == UX_UCS_OK)
		r->status = status;
	else
		ux.ucp_request_cancel(r->worker, request);
	ux.ucp_request_free(request);
}

// meet returns when both ends have reached it. The end that leads leaves last.
static void meet(run *r) {
	if (r->loop.leads) {
		finish(r, post_send(r, 0));
		finish(r, post_receive(r, 0));
	} else {
		finish(r, post_receive(r, 0));
		finish(r, post_send(r, 0));
	}
}

// Each end does its chores just after it has sent, while the message travels.
static void ping(run *r, int64_t *round_trips_ns) {
	int64_t last = 0, i;
	for (i = 0; i < r->loop.count && r->status == UX_UCS_OK; i++) {
		void *sent = post_send(r, r->loop.size), *answer = post_receive(r, r->loop.size);
		int64_t time = now();
		if (i > 0)
			round_trips_ns[i - 1] = time - last;
		last = time;
		finish(r, sent);
		finish(r, answer);
	}
	// One more message ends the last round trip at the same point as the others.
	void *sent = post_send(r, 0);
	if (i > 0)
		round_trips_ns[i - 1] = now() - last;
	finish(r, sent);
}

static void pong(run *r) {
	void *asked = post_receive(r, r->loop.size);
	for (int64_t i = 0; i < r->loop.count && r->status == UX_UCS_OK; i++) {
		finish(r, asked);
		void *sent = post_send(r, r->loop.size);
		asked = post_receive(r, r->loop.size);
		finish(r, sent);
	}
	finish(r, asked);
}

static void stream(run *r) {
	void *window[WINDOW] = {0};
	for (int64_t i = 0; i < r->loop.count && r->status == UX_UCS_OK; i++) {
		finish(r, window[i % WINDOW]);
		window[i % WINDOW] = r->loop.leads ? post_send(r, r->loop.size) : post_receive(r, r->loop.size);
	}
	for (int i = 0; i < WINDOW; i++)
		finish(r, window[i]);
	meet(r);
}

ux_status ux_run_loop(ux_worker *w, ux_endpoint *e, const ux_loop *loop, int64_t *round_trips_ns, int64_t *elapsed_ns) {
	run r = {.loop = *loop, .worker = w->handle, .endpoint = e, .deadline = now() + loop->timeout_ns};
	if (loop->streams)
		r.send_param.op_attr_mask = UX_UCP_OP_ATTR_FLAG_MULTI_SEND;
	meet(&r);
	int64_t start = now();
	if (loop->streams)
		stream(&r);
	else if (loop->leads)
		ping(&r, round_trips_ns);
	else
		pong(&r);
	*elapsed_ns = now() - start;
	return r.status;
}

ux_status ux_map(void *context, uintptr_t *address, size_t size, void **handle) {
	ux_mem_map_params params = {
		.field_mask = UX_UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UX_UCP_MEM_MAP_PARAM_FIELD_LENGTH | UX_UCP_MEM_MAP_PARAM_FIELD_FLAGS,
		.address = (void *)*address,
		.length = size,
		.flags = *address ? 0 : UX_UCP_MEM_MAP_ALLOCATE,
	};
	ux_status status = ux.ucp_mem_map(context, &params, handle);
	if (status != UX_UCS_OK || *address)
		return status;
	ux_mem_attr attr = {.field_mask = UX_UCP_MEM_ATTR_FIELD_ADDRESS};
	if ((status = ux.ucp_mem_query(*handle, &attr)) != UX_UCS_OK)
		ux.ucp_mem_unmap(context, *handle);
	*address = (uintptr_t)attr.address;
	return status;
}

ux_status ux_unmap(void *context, void *handle) { return ux.ucp_mem_unmap(context, handle); }
