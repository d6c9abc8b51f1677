#include "remote.h"

ux_status ux_map(void *context, uintptr_t *address, size_t size, void **handle) {
	bool allocates = *address == 0;
	ux_mem_map_params params = {
		.field_mask = UX_UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UX_UCP_MEM_MAP_PARAM_FIELD_LENGTH |
			UX_UCP_MEM_MAP_PARAM_FIELD_FLAGS,
		.address = (void *)*address,
		.length = size,
		.flags = allocates ? UX_UCP_MEM_MAP_ALLOCATE : 0,
	};
	ux_status status = ux.ucp_mem_map(context, &params, handle);
	if (status != UX_UCS_OK || !allocates)
		return status;

	// Ask where UCX has put the memory.
	ux_mem_attr attr = {.field_mask = UX_UCP_MEM_ATTR_FIELD_ADDRESS};
	status = ux.ucp_mem_query(*handle, &attr);
	if (status != UX_UCS_OK) {
		ux.ucp_mem_unmap(context, *handle);
		return status;
	}
	*address = (uintptr_t)attr.address;
	return UX_UCS_OK;
}

ux_status ux_unmap(void *context, void *handle) { return ux.ucp_mem_unmap(context, handle); }

ux_status ux_pack(void *context, void *memory, void **key, size_t *length) {
	void *own;
	ux_status status = ux.ucp_rkey_pack(context, memory, &own, length);
	if (status != UX_UCS_OK)
		return status;
	status = ux_duplicate(own, *length, key);
	ux.ucp_rkey_buffer_release(own);
	return status;
}

ux_status ux_unpack(ux_endpoint *e, const void *packed, void **key) {
	return ux.ucp_ep_rkey_unpack(e->handle, packed, key);
}

void ux_key_destroy(void *key) { ux.ucp_rkey_destroy(key); }

// finish_piece keeps the first failure, and ends op with its last piece.
static void finish_piece(ux_op *op, ux_status status) {
	if (op->status == UX_UCS_OK)
		op->status = status;
	op->unfinished--;
	if (op->unfinished == 0)
		ux_on_end(NULL, op->status, op);
}

static void on_piece(void *request, ux_status status, void *data) {
	ux_piece *piece = data;
	piece->request = NULL;
	ux.ucp_request_free(request);
	finish_piece(piece->op, status);
}

void ux_transfer(ux_op *op, ux_endpoint *e, bool gets) {
	ux_request_param param = ux_param_for(op, on_piece);
	if (op->piece_count > 1)
		param.op_attr_mask |= UX_UCP_OP_ATTR_FLAG_MULTI_SEND;
	// This call counts as a piece too, so that op cannot end before its last piece has started.
	op->unfinished = 1;
	for (size_t i = 0; i < op->piece_count && op->status == UX_UCS_OK; i++) {
		ux_piece *piece = &op->pieces[i];
		piece->op = op;
		param.user_data = piece;
		op->unfinished++;
		void *result;
		if (gets)
			result = ux.ucp_get_nbx(e->handle, (void *)piece->local, piece->size, piece->remote, piece->key, &param);
		else
			result = ux.ucp_put_nbx(e->handle, (void *)piece->local, piece->size, piece->remote, piece->key, &param);
		if (ux_status_of(result) == UX_UCS_INPROGRESS)
			piece->request = result;
		else
			finish_piece(op, ux_status_of(result));
	}
	finish_piece(op, UX_UCS_OK);
}

ux_status ux_fence(ux_worker *w) { return ux.ucp_worker_fence(w->handle); }

// A handler of active messages has one argument, which holds its id. So it finds its worker by its thread.
static _Thread_local ux_worker *own_worker;

ux_status ux_on_active(void *id, const void *header, size_t header_length, void *data, size_t length,
		const ux_am_recv_param *param) {
	ux_active *message = malloc(sizeof *message);
	if (!message)
		abort();
	*message = (ux_active){
		.next = own_worker->active,
		.data = data,
		.length = length,
		.id = (uintptr_t)id,
		.mark = header_length == 1 ? *(const uint8_t *)header : 0,
		.rendezvous = param->recv_attr & UX_UCP_AM_RECV_ATTR_FLAG_RNDV,
	};
	own_worker->active = message;
	return UX_UCS_INPROGRESS; // UCX keeps the data.
}

ux_status ux_active_handle(ux_worker *w, unsigned id, void *handler, void *argument) {
	ux_am_handler_param param = {
		.field_mask = UX_UCP_AM_HANDLER_PARAM_FIELD_ID | UX_UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
			UX_UCP_AM_HANDLER_PARAM_FIELD_CB | UX_UCP_AM_HANDLER_PARAM_FIELD_ARG,
		.id = id,
		.flags = UX_UCP_AM_FLAG_WHOLE_MSG | UX_UCP_AM_FLAG_PERSISTENT_DATA,
		.cb = handler,
		.arg = argument,
	};
	return ux.ucp_worker_set_am_recv_handler(w->handle, &param);
}

ux_status ux_active_listen(ux_worker *w) {
	own_worker = w;
	ux_status status = UX_UCS_OK;
	// Downwards, so that UCX's table grows once.
	for (intptr_t id = UINT16_MAX; id >= 0 && status == UX_UCS_OK; id--)
		status = ux_active_handle(w, id, ux_on_active, (void *)id);
	return status;
}

void ux_active_send(ux_op *op, ux_endpoint *e, uintptr_t data, size_t length, uint16_t id, uint8_t mark) {
	ux_request_param param = ux_param_for(op, ux_on_end);
	op->header = mark;
	size_t header_length = (mark != 0 || id == UX_BENCH_ID) ? 1 : 0;
	ux_started(op, ux.ucp_am_send_nbx(e->handle, id, &op->header, header_length, (void *)data, length, &param));
}

static void on_data(void *request, ux_status status, size_t length, void *op) { ux_on_end(request, status, op); }

// keeps_eager_data holds for 1.13, whose ucp_am_recv_data_nbx leaves an eager message to be released.
static bool keeps_eager_data(void) {
	unsigned major, minor, patch;
	ux.ucp_get_version(&major, &minor, &patch);
	return minor == 13;
}

void ux_active_receive(ux_op *op, ux_active *message, uintptr_t data, size_t length) {
	op->info.sender_tag = (uint64_t)message->mark << 16 | message->id;
	op->info.length = message->length;
	// With a message that is too long, UCX would write past the buffer, or abort.
	if (message->length > length) {
		ux_active_drop(op->worker, message);
		ux_on_end(NULL, UX_UCS_ERR_MESSAGE_TRUNCATED, op);
		return;
	}
	ux_request_param param = ux_param_for(op, on_data);
	ux_started(op, ux.ucp_am_recv_data_nbx(op->worker->handle, message->data, (void *)data, message->length, &param));
	if (!message->rendezvous && keeps_eager_data())
		ux.ucp_am_data_release(op->worker->handle, message->data);
	free(message);
}

void ux_active_drop(ux_worker *w, ux_active *message) {
	ux.ucp_am_data_release(w->handle, message->data);
	free(message);
}
