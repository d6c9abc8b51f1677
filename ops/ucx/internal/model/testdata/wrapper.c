// A libucp that passes every call on to the real library at the path REAL, but spoils one tagged send in PERIOD.
// The macro LOSE_A_BYTE or SWAP_TWO chooses the bug.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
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

static void *real_function(const char *name) {
	return dlsym(dlopen(REAL, RTLD_NOW), name);
}

static void *real_send(void *ep, const void *data, size_t length, uint64_t tag, const request_param *param) {
	static send_call *call;
	if (!call)
		call = real_function("ucp_tag_send_nbx");
	return call(ep, data, length, tag, param);
}

// The copy is never freed, since a send may read it later.
static char *copy_of(const void *data, size_t length) {
	return memcpy(malloc(length), data, length);
}

// Counts the sends of plain bytes, and says whether this send is to be spoilt.
static bool is_due(size_t length, const request_param *param) {
	static int sends;
	if (length == 0 || param->op_attr_mask & has_datatype)
		return false;
	sends++;
	return sends % PERIOD == 0;
}

#ifdef LOSE_A_BYTE
void *ucp_tag_send_nbx(void *ep, const void *data, size_t length, uint64_t tag, const request_param *param) {
	if (!is_due(length, param))
		return real_send(ep, data, length, tag, param);
	char *spoilt = copy_of(data, length);
	spoilt[length / 2] ^= 0xff;
	return real_send(ep, spoilt, length, tag, param);
}
#endif

#ifdef SWAP_TWO
// A message is held back until the next has gone, or for a while if none follows. ep is NULL while none is held.
static __thread struct {
	void *ep, *data;
	size_t length;
	uint64_t tag;
	long since_ms;
} held;

static long now_ms(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void send_held(void) {
	void *ep = held.ep;
	held.ep = NULL;
	if (ep)
		real_send(ep, held.data, held.length, held.tag, &(request_param){0});
}

void *ucp_tag_send_nbx(void *ep, const void *data, size_t length, uint64_t tag, const request_param *param) {
	if (!held.ep && is_due(length, param)) {
		held.ep = ep;
		held.data = copy_of(data, length);
		held.length = length;
		held.tag = tag;
		held.since_ms = now_ms();
		return NULL;
	}
	void *request = real_send(ep, data, length, tag, param);
	send_held();
	return request;
}

unsigned ucp_worker_progress(void *worker) {
	static unsigned (*call)(void *);
	if (!call)
		call = real_function("ucp_worker_progress");
	if (held.ep && now_ms() - held.since_ms > 50)
		send_held();
	return call(worker);
}
#endif
