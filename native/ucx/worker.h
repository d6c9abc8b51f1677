// Calls on one UCP worker. All of them belong on that worker's thread. UCX's
// callbacks only take notes here, which Go collects after each turn.
#ifndef RUNNER_UCX_WORKER_H
#define RUNNER_UCX_WORKER_H

#include <stdbool.h>
#include <stdlib.h>
#include "abi.h"

// ux_piece is one of the puts or gets of an op. It has UCX's request while that is in progress.
typedef struct {
	uintptr_t local;
	uint64_t remote;
	size_t size;
	// key is that of the remote memory.
	void *key;
	struct ux_op *op;
	void *request;
} ux_piece;

// ux_op is one request. The caller allocates it zeroed, with room for any data of its own.
typedef struct ux_op {
	struct ux_op *next;
	struct ux_worker *worker;
	// request is UCX's, or NULL if the op ended as it was posted.
	void *request;
	ux_status status;
	ux_tag_recv_info info;
	// vector says that its data is an array of ux_dt_iov, and its length their count.
	bool vector;
	bool ended;
	// header is that of an active message. It must last until the send ends.
	uint8_t header;
	// pieces are those of a put or a get. The caller allocates them too.
	ux_piece *pieces;
	size_t piece_count;
	// unfinished counts the pieces in flight.
	size_t unfinished;
} ux_op;

// UX_BACKLOG is how many clients may wait to be accepted. Further ones are rejected.
enum { UX_BACKLOG = 64 };

// ux_listener listens at one address. Its worker owns it.
typedef struct ux_listener {
	struct ux_listener *next;
	struct ux_worker *worker;
	void *handle;
} ux_listener;

// ux_arrival is a client's request to connect.
typedef struct {
	ux_listener *listener;
	void *request;
} ux_arrival;

typedef struct {
	uintptr_t address;
	// due counts the messages that are still to arrive, and received those whose data is here.
	int64_t due, received;
	ux_status status;
} ux_inbox;

typedef struct ux_worker {
	void *handle;
	ux_listener *listeners;
	// events is the descriptor on which UCX signals work.
	int events;
	// error_callback says whether its endpoints get an error callback.
	bool error_callback;
	// foreign says that its peers may be any UCX program.
	bool foreign;
	// ended lists the ops that have ended since Go last looked.
	ux_op *ended;
	// arrivals are the requests to any of its listeners that wait for an answer.
	ux_arrival arrivals[UX_BACKLOG];
	int arrived;
	// active lists the active messages that have come since Go last looked, newest first.
	struct ux_active *active;
	// inbox is where a bench's active messages go. Their receives can outlast its loop.
	ux_inbox inbox;
} ux_worker;

typedef struct {
	void *handle;
	bool peer_errors;
	// failure is the status that the error callback got, or UCS_OK.
	ux_status failure;
} ux_endpoint;

// ux_duplicate copies data that UCX owns into memory that the caller frees.
ux_status ux_duplicate(const void *data, size_t length, void **copy);

ux_status ux_worker_create(ux_worker *w, void *context, bool peer_errors);
// ux_worker_address gives a copy of the address, which the caller frees.
ux_status ux_worker_address(ux_worker *w, void **address, size_t *length);
void ux_worker_destroy(ux_worker *w);
// ux_progress works for a bounded time, and reports whether there was work.
bool ux_progress(ux_worker *w);

// ux_nap is how a nap ended.
typedef enum {
	// The time was up, or Go wrote to the eventfd.
	UX_NAP_PLAIN,
	// UCX gave a wake-up.
	UX_NAP_WOKEN,
	// UCX had promised a wake-up and gave none, yet there was work when the time was up.
	UX_NAP_FOUND_WORK,
} ux_nap;

// ux_sleep returns when UCX has an event, the eventfd wake is written, or the time is up.
ux_nap ux_sleep(ux_worker *w, int wake, long timeout_us);
// ux_stays_quiet reports whether the time passes with no event of UCX and no write to wake. It consumes nothing.
bool ux_stays_quiet(ux_worker *w, int wake, int timeout_ms);

ux_status ux_listen(ux_worker *w, const void *address, socklen_t length, uint16_t *port);
// ux_accept answers the oldest arrival.
ux_status ux_accept(ux_worker *w, ux_endpoint *e);
ux_status ux_dial(ux_worker *w, ux_endpoint *e, const void *address, socklen_t length);
ux_status ux_connect(ux_worker *w, ux_endpoint *e, const void *worker_address);

// Each of these functions starts op, which in time appears among its worker's ended ops.
void ux_send(ux_op *op, ux_endpoint *e, uintptr_t data, size_t length, uint64_t tag, bool sync);
void ux_receive(ux_op *op, uintptr_t data, size_t length, uint64_t tag, uint64_t mask);
void ux_write(ux_op *op, ux_endpoint *e, uintptr_t data, size_t length);
void ux_flush(ux_op *op, ux_endpoint *e);
void ux_close(ux_op *op, ux_endpoint *e, bool force);

// ux_param_for has UCX call back with op. ux_started takes the result of that call, and ux_on_end ends op.
ux_request_param ux_param_for(ux_op *op, void *callback);
void ux_started(ux_op *op, void *result);
void ux_on_end(void *request, ux_status status, void *op);

void ux_cancel(ux_op *op);
void ux_request_free(ux_op *op);
bool ux_probe(ux_worker *w, uint64_t tag, uint64_t mask, ux_tag_recv_info *info);
// ux_read gives the next piece of the endpoint's stream, or NULL. ux_read_done gives it back.
void *ux_read(ux_endpoint *e, size_t *length);
void ux_read_done(ux_endpoint *e, void *piece);

#endif
