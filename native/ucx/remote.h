// One-sided transfers and active messages. As in worker.h, the calls belong
// on the worker's thread, except the calls that take a context.
#ifndef RUNNER_UCX_REMOTE_H
#define RUNNER_UCX_REMOTE_H

#include "worker.h"

// ux_map registers size bytes at *address or, if that is 0, allocates them as well.
ux_status ux_map(void *context, uintptr_t *address, size_t size, void **handle);
ux_status ux_unmap(void *context, void *handle);
// ux_pack gives the key of mapped memory, as a copy that the caller frees.
ux_status ux_pack(void *context, void *memory, void **key, size_t *length);
ux_status ux_unpack(ux_endpoint *e, const void *packed, void **key);
void ux_key_destroy(void *key);

// ux_transfer starts a put or a get for each of op's pieces. op ends after the last, with the first failure.
void ux_transfer(ux_op *op, ux_endpoint *e, bool gets);
ux_status ux_fence(ux_worker *w);

// UX_BENCH_ID is the id that a bench borrows. Other messages with it have a header, and the bench's have none.
enum { UX_BENCH_ID = UINT16_MAX };

// ux_active is an active message whose data UCX keeps until ux_active_receive or ux_active_drop, which free it.
typedef struct ux_active {
	struct ux_active *next;
	void *data;
	size_t length;
	uint16_t id;
	// mark is its header of one byte, or 0 if it has none.
	uint8_t mark;
	bool rendezvous;
} ux_active;

// ux_active_listen has the messages of every id added to the worker's list. UCX drops those that have no handler.
ux_status ux_active_listen(ux_worker *w);
// ux_active_handle gives an id to a handler. ux_on_active, with the id as its argument, is the usual handler.
ux_status ux_active_handle(ux_worker *w, unsigned id, void *handler, void *argument);
ux_status ux_on_active(void *id, const void *header, size_t header_length, void *data, size_t length,
	const ux_am_recv_param *param);
void ux_active_send(ux_op *op, ux_endpoint *e, uintptr_t data, size_t length, uint16_t id, uint8_t mark);
// ux_active_receive puts the message's id into the low 16 bits of op's tag, and its mark above them.
void ux_active_receive(ux_op *op, ux_active *message, uintptr_t data, size_t length);
void ux_active_drop(ux_worker *w, ux_active *message);

#endif
