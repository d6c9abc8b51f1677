// A libucp that passes every call on to the real one, but spoils one tagged send in PERIOD.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// The start of ucp_request_param_t.
typedef struct {
	uint32_t op_attr_mask;
	char rest[124];
} request_param;
enum { has_datatype = 1 << 3 };

typedef void *send_call(void *, const void *, size_t, uint64_t, const request_param *);

static void *real(const char *name) { return dlsym(dlopen(REAL, RTLD_NOW), name); }

static void *send(void *ep, const void *data, size_t length, uint64_t tag, const request_param *param) {
	static send_call *call;
	if (!call)
		call = real("ucp_tag_send_nbx");
	return call(ep, data, length, tag, param);
}

static char *copy(const void *data, size_t length) { return memcpy(malloc(length), data, length); }

static int due(size_t length, const request_param *param) {
	static int sends;
	return length > 0 && !(param->op_attr_mask & has_datatype) && ++sends % PERIOD == 0;
}

#ifdef LOSE_A_BYTE
void *ucp_tag_send_nbx(void *ep, const void *data, size_t length, uint64_t tag, const request_param *param) {
	if (!due(length, param))
		return send(ep, data, length, tag, param);
	char *spoilt = copy(data, length);
	spoilt[length / 2] ^= 0xff;
	return send(ep, spoilt, length, tag, param);
}
#endif

#ifdef SWAP_TWO
// A message is held back until the next has gone, or for a while if none follows.
static __thread struct {
	void *ep, *data;
	size_t length;
	uint64_t tag;
	long since_ms;
} held;

static long now_ms(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

static void let_go(void) {
	void *ep = held.ep;
	held.ep = NULL;
	if (ep)
		send(ep, held.data, held.length, held.tag, &(request_param){0});
}

void *ucp_tag_send_nbx(void *ep, const void *data, size_t length, uint64_t tag, const request_param *param) {
	if (!held.ep && due(length, param)) {
		held.ep = ep, held.data = copy(data, length), held.length = length, held.tag = tag, held.since_ms = now_ms();
		return NULL;
	}
	void *request = send(ep, data, length, tag, param);
	let_go();
	return request;
}

unsigned ucp_worker_progress(void *worker) {
	static unsigned (*call)(void *);
	if (!call)
		call = real("ucp_worker_progress");
	if (held.ep && now_ms() - held.since_ms > 50)
		let_go();
	return call(worker);
}
#endif
