#include <sched.h>
#include <time.h>
#include "bench.h"

// WINDOW is how many messages of a stream are in flight.
enum { WINDOW = 32 };

// A wait looks for a failure or a stop once in POLLS_PER_CHECK turns, which keeps that out of the timings.
enum { POLLS_PER_CHECK = 1024 };

// run is a loop in progress. After the first failure, the functions that take it post nothing and wait for nothing.
typedef struct {
	ux_loop loop;
	ux_worker *owner;
	// worker is UCX's handle of owner.
	void *worker;
	ux_endpoint *endpoint;
	ux_request_param send_param, receive_param;
	const int32_t *stop;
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
	void *data = (void *)r->loop.send;
	return pending(r, ux.ucp_tag_send_nbx(r->endpoint->handle, data, size, r->loop.send_tag, &r->send_param));
}

static inline void *post_receive(run *r, size_t size) {
	if (r->status != UX_UCS_OK)
		return NULL;
	void *data = (void *)r->loop.receive;
	return pending(r, ux.ucp_tag_recv_nbx(r->worker, data, size, r->loop.receive_tag, ~0ull, &r->receive_param));
}

// post_data starts one of the timed transfers.
static inline void *post_data(run *r) {
	if (r->status != UX_UCS_OK)
		return NULL;
	const ux_loop *l = &r->loop;
	void *ep = r->endpoint->handle;
	switch (l->op) {
	case UX_LOOP_PUT:
		return pending(r, ux.ucp_put_nbx(ep, (void *)l->send, l->size, l->remote, l->key, &r->send_param));
	case UX_LOOP_GET:
		return pending(r, ux.ucp_get_nbx(ep, (void *)l->receive, l->size, l->remote, l->key, &r->send_param));
	case UX_LOOP_ACTIVE:
		return pending(r, ux.ucp_am_send_nbx(ep, UX_BENCH_ID, NULL, 0, (void *)l->send, l->size, &r->send_param));
	default:
		return post_send(r, l->size);
	}
}

// spin is one turn of a wait. idle counts the turns in a row that found no work.
static inline void spin(run *r, unsigned *idle) {
	if (ux.ucp_worker_progress(r->worker))
		*idle = 0;
	else
		*idle += 1;
	r->polls++;
	if (r->polls % POLLS_PER_CHECK != 0)
		return;
	bool stopped = __atomic_load_n(r->stop, __ATOMIC_RELAXED);
	r->status = stopped ? UX_UCS_ERR_TIMED_OUT : r->endpoint->failure;
	// After so long without work, the other end may be waiting for this very core.
	if (*idle >= POLLS_PER_CHECK)
		sched_yield();
}

// finish waits for a request and frees it. If the run fails first, it cancels the request.
static inline void finish(run *r, void *request) {
	if (!request)
		return;
	unsigned idle = 0;
	while (r->status == UX_UCS_OK) {
		ux_status status = ux.ucp_request_check_status(request);
		if (status != UX_UCS_INPROGRESS) {
			r->status = status;
			ux.ucp_request_free(request);
			return;
		}
		spin(r, &idle);
	}
	ux.ucp_request_cancel(r->worker, request);
	ux.ucp_request_free(request);
}

static void flush(run *r) {
	if (r->status == UX_UCS_OK)
		finish(r, pending(r, ux.ucp_ep_flush_nbx(r->endpoint->handle, &r->receive_param)));
}

static void on_received(void *request, ux_status status, size_t length, void *worker) {
	ux_worker *w = worker;
	w->inbox.received++;
	if (status != UX_UCS_OK)
		w->inbox.status = status;
}

// on_active handles the messages with UX_BENCH_ID during a loop.
static ux_status on_active(void *worker, const void *header, size_t header_length, void *data, size_t length,
		const ux_am_recv_param *arrival) {
	ux_worker *w = worker;
	// A message with a header is the scenario's own.
	if (header_length > 0)
		return ux_on_active((void *)UX_BENCH_ID, header, header_length, data, length, arrival);

	// As in ucx_perftest, an eager message is only counted. But the last is copied, to be checked.
	w->inbox.due--;
	bool eager = !(arrival->recv_attr & UX_UCP_AM_RECV_ATTR_FLAG_RNDV);
	if (eager && w->inbox.due > 0) {
		w->inbox.received++;
		return UX_UCS_OK;
	}

	ux_request_param param = {
		.op_attr_mask = UX_UCP_OP_ATTR_FIELD_CALLBACK | UX_UCP_OP_ATTR_FIELD_USER_DATA,
		.cb = on_received,
		.user_data = w,
	};
	void *result = ux.ucp_am_recv_data_nbx(w->handle, data, (void *)w->inbox.address, length, &param);
	if (ux_status_of(result) == UX_UCS_INPROGRESS)
		ux.ucp_request_release(result);
	else
		on_received(NULL, ux_status_of(result), length, w);
	return UX_UCS_INPROGRESS;
}

static inline volatile uint8_t *last_byte(const run *r, uintptr_t buffer) {
	return (uint8_t *)(buffer + r->loop.size - 1);
}

// await_data waits for the nth put or active message, from 1. A put has its number in its last byte.
static inline void await_data(run *r, int64_t n) {
	unsigned idle = 0;
	if (r->loop.op == UX_LOOP_PUT) {
		while (r->status == UX_UCS_OK && *last_byte(r, r->loop.receive) != (uint8_t)n)
			spin(r, &idle);
		return;
	}
	while (r->status == UX_UCS_OK && r->owner->inbox.received < n)
		spin(r, &idle);
	if (r->status == UX_UCS_OK)
		r->status = r->owner->inbox.status;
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

// ping is the leading end of tagged round trips. Like pong, it posts its next receive
// and reads the clock just after it has sent, while the message travels.
static void ping(run *r, int64_t *round_trips_ns) {
	int64_t last = 0;
	int64_t started = 0;
	while (started < r->loop.count && r->status == UX_UCS_OK) {
		void *sent = post_send(r, r->loop.size);
		void *answer = post_receive(r, r->loop.size);
		int64_t time = now();
		if (started > 0)
			round_trips_ns[started - 1] = time - last;
		last = time;
		started++;
		finish(r, sent);
		finish(r, answer);
	}
	// One more message ends the last round trip at the same point as the others.
	void *sent = post_send(r, 0);
	if (started > 0)
		round_trips_ns[started - 1] = now() - last;
	finish(r, sent);
}

// pong answers each message of ping.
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

// post_numbered starts the nth put or active message of a run of round trips, from 1.
static inline void *post_numbered(run *r, int64_t n) {
	if (r->loop.op == UX_LOOP_PUT)
		*last_byte(r, r->loop.send) = n;
	return post_data(r);
}

// ping_untagged is ping for puts and active messages, which need no receive.
static void ping_untagged(run *r, int64_t *round_trips_ns) {
	int64_t last = 0;
	for (int64_t n = 1; n <= r->loop.count && r->status == UX_UCS_OK; n++) {
		void *sent = post_numbered(r, n);
		int64_t time = now();
		if (n > 1)
			round_trips_ns[n - 2] = time - last;
		last = time;
		finish(r, sent);
		await_data(r, n);
	}
	round_trips_ns[r->loop.count - 1] = now() - last;
}

// pong_untagged answers each message of ping_untagged.
static void pong_untagged(run *r) {
	for (int64_t n = 1; n <= r->loop.count && r->status == UX_UCS_OK; n++) {
		await_data(r, n);
		finish(r, post_numbered(r, n));
	}
}

// one_by_one times each put or get up to its arrival. The other end only makes progress, in meet.
static void one_by_one(run *r, int64_t *times_ns) {
	int64_t last = now();
	for (int64_t i = 0; r->loop.leads && i < r->loop.count && r->status == UX_UCS_OK; i++) {
		finish(r, post_data(r));
		if (r->loop.op == UX_LOOP_PUT)
			flush(r);
		int64_t time = now();
		times_ns[i] = time - last;
		last = time;
	}
	meet(r);
}

// stream keeps WINDOW transfers in flight from the leading end, until all have arrived.
static void stream(run *r) {
	// Of the ends that do not lead, only the receiver of tagged messages has anything to post.
	void *window[WINDOW] = {0};
	bool posts = r->loop.leads || r->loop.op == UX_LOOP_TAG;
	for (int64_t i = 0; posts && i < r->loop.count && r->status == UX_UCS_OK; i++) {
		finish(r, window[i % WINDOW]);
		window[i % WINDOW] = r->loop.leads ? post_data(r) : post_receive(r, r->loop.size);
	}
	for (int i = 0; i < WINDOW; i++)
		finish(r, window[i]);

	// Puts and active messages may end at the sender before they have arrived.
	if (r->loop.leads && r->loop.op == UX_LOOP_PUT)
		flush(r);
	else if (!r->loop.leads && r->loop.op == UX_LOOP_ACTIVE)
		await_data(r, r->loop.count);
	meet(r);
}

// run_timed_part runs the loop that the settings ask for, at this end.
static void run_timed_part(run *r, int64_t *round_trips_ns) {
	bool tagged = r->loop.op == UX_LOOP_TAG;
	if (r->loop.streams)
		stream(r);
	else if (r->loop.unanswered)
		one_by_one(r, round_trips_ns);
	else if (tagged && r->loop.leads)
		ping(r, round_trips_ns);
	else if (tagged)
		pong(r);
	else if (r->loop.leads)
		ping_untagged(r, round_trips_ns);
	else
		pong_untagged(r);
}

// restore_last_byte follows numbered puts. Once both ends have seen the last
// number, one more put leaves the data as it is to be checked.
static void restore_last_byte(run *r, uint8_t original) {
	flush(r);
	meet(r);
	*last_byte(r, r->loop.send) = original;
	finish(r, post_data(r));
	flush(r);
	meet(r);
}

ux_status ux_run_loop(ux_worker *w, ux_endpoint *e, const ux_loop *loop, const int32_t *stop,
		int64_t *round_trips_ns, int64_t *elapsed_ns) {
	run r = {.loop = *loop, .owner = w, .worker = w->handle, .endpoint = e, .stop = stop};
	if (loop->streams)
		r.send_param.op_attr_mask = UX_UCP_OP_ATTR_FLAG_MULTI_SEND;

	// Round trips of puts borrow the last byte for their numbers, and active messages borrow an id.
	bool numbered = loop->op == UX_LOOP_PUT && !loop->streams && !loop->unanswered;
	uint8_t original_last_byte = 0;
	if (numbered) {
		original_last_byte = *last_byte(&r, loop->send);
		*last_byte(&r, loop->receive) = 0;
	}
	if (loop->op == UX_LOOP_ACTIVE) {
		w->inbox = (ux_inbox){.address = loop->receive, .due = loop->count};
		r.status = ux_active_handle(w, UX_BENCH_ID, on_active, w);
	}

	meet(&r);
	int64_t start = now();
	run_timed_part(&r, round_trips_ns);
	*elapsed_ns = now() - start;

	// Give both back.
	if (numbered)
		restore_last_byte(&r, original_last_byte);
	if (loop->op == UX_LOOP_ACTIVE)
		ux_active_handle(w, UX_BENCH_ID, ux_on_active, (void *)UX_BENCH_ID);
	return r.status;
}
