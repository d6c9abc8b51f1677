#define _GNU_SOURCE
#include <assert.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include "worker.h"

// A worker shows this number to a listener as its client id, with its error mode in the lowest bit.
static const uint64_t client_mark = 0x72756e6e65720100;

ux_status ux_duplicate(const void *data, size_t length, void **copy) {
	*copy = malloc(length);
	if (!*copy)
		return UX_UCS_ERR_NO_MEMORY;
	memcpy(*copy, data, length);
	return UX_UCS_OK;
}

ux_status ux_worker_create(ux_worker *w, void *context, bool peer_errors) {
	ux_worker_params params = {
		.field_mask = UX_UCP_WORKER_PARAM_FIELD_THREAD_MODE | UX_UCP_WORKER_PARAM_FIELD_FLAGS |
			UX_UCP_WORKER_PARAM_FIELD_CLIENT_ID,
		.thread_mode = UX_UCS_THREAD_MODE_SINGLE,
		// Some requests never end, such as a receive whose sender froze half-way.
		.flags = UX_UCP_WORKER_FLAG_IGNORE_REQUEST_LEAK,
		.client_id = client_mark | peer_errors,
	};
	ux_status status = ux.ucp_worker_create(context, &params, &w->handle);
	if (status != UX_UCS_OK)
		return status;
	status = ux.ucp_worker_get_efd(w->handle, &w->events);
	if (status != UX_UCS_OK)
		ux.ucp_worker_destroy(w->handle);
	return status;
}

ux_status ux_worker_address(ux_worker *w, void **address, size_t *length) {
	void *own;
	ux_status status = ux.ucp_worker_get_address(w->handle, &own, length);
	if (status != UX_UCS_OK)
		return status;
	status = ux_duplicate(own, *length, address);
	ux.ucp_worker_release_address(w->handle, own);
	return status;
}

static void reject(ux_arrival arrival) {
	ux.ucp_listener_reject(arrival.listener->handle, arrival.request);
}

void ux_worker_destroy(ux_worker *w) {
	while (w->arrived > 0) {
		w->arrived--;
		reject(w->arrivals[w->arrived]);
	}
	while (w->listeners) {
		ux_listener *listener = w->listeners;
		w->listeners = listener->next;
		ux.ucp_listener_destroy(listener->handle);
		free(listener);
	}
	ux.ucp_worker_destroy(w->handle);
}

bool ux_progress(ux_worker *w) {
	// Under a stream that never ends, Go must still get its turn.
	enum { MOST_TURNS = 64 };
	int turns = 0;
	while (turns < MOST_TURNS && ux.ucp_worker_progress(w->handle))
		turns++;
	return turns > 0;
}

ux_nap ux_sleep(ux_worker *w, int wake, long timeout_us) {
	enum { FROM_GO, FROM_UCX };
	struct pollfd fds[] = {
		[FROM_GO] = {.fd = wake, .events = POLLIN},
		[FROM_UCX] = {.fd = w->events, .events = POLLIN},
	};

	// A worker that cannot be armed has sends that wait for room at the peer.
	// Nothing signals that room, so look again soon, and less often as time passes.
	bool armed = ux.ucp_worker_arm(w->handle) == UX_UCS_OK;
	if (!armed)
		timeout_us /= 64;
	struct timespec timeout = {.tv_sec = timeout_us / 1000000, .tv_nsec = timeout_us % 1000000 * 1000};
	int ready = ppoll(fds, armed ? 2 : 1, &timeout, NULL);

	// If the time is up, look for work at once, to leave a message little time to arrive in between.
	if (ready == 0 && armed && ux.ucp_worker_progress(w->handle))
		return UX_NAP_FOUND_WORK;
	if (fds[FROM_GO].revents) {
		eventfd_t count;
		eventfd_read(wake, &count);
	}
	return fds[FROM_UCX].revents ? UX_NAP_WOKEN : UX_NAP_PLAIN;
}

bool ux_stays_quiet(ux_worker *w, int wake, int timeout_ms) {
	struct pollfd fds[] = {{.fd = wake, .events = POLLIN}, {.fd = w->events, .events = POLLIN}};
	return poll(fds, 2, timeout_ms) == 0;
}

static void on_arrival(void *request, void *listener) {
	ux_arrival arrival = {listener, request};
	ux_worker *w = arrival.listener->worker;
	if (w->arrived < UX_BACKLOG)
		w->arrivals[w->arrived++] = arrival;
	else
		reject(arrival);
}

ux_status ux_listen(ux_worker *w, const void *address, socklen_t length, uint16_t *port) {
	ux_listener *listener = malloc(sizeof *listener);
	if (!listener)
		return UX_UCS_ERR_NO_MEMORY;
	*listener = (ux_listener){.next = w->listeners, .worker = w};
	ux_listener_params params = {
		.field_mask = UX_UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UX_UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
		.sockaddr = {address, length},
		.conn_handler = {on_arrival, listener},
	};
	ux_status status = ux.ucp_listener_create(w->handle, &params, &listener->handle);
	if (status != UX_UCS_OK) {
		free(listener);
		return status;
	}
	w->listeners = listener;
	ux_listener_attr attr = {.field_mask = UX_UCP_LISTENER_ATTR_FIELD_SOCKADDR};
	status = ux.ucp_listener_query(listener->handle, &attr);
	// Both families keep the port in the same place.
	struct sockaddr_in bound;
	memcpy(&bound, &attr.sockaddr, sizeof bound);
	*port = ntohs(bound.sin_port);
	return status;
}

static void on_failure(void *endpoint, void *handle, ux_status status) {
	((ux_endpoint *)endpoint)->failure = status;
}

// create_endpoint adds the error mode and the error callback to the parameters, and makes the endpoint.
static ux_status create_endpoint(ux_worker *w, ux_endpoint *e, ux_ep_params params) {
	// Nothing tells us a foreign client's mode, and UCX allows no other. Without the field, UCX takes the client's.
	bool takes_clients_mode = w->foreign && params.conn_request && !e->peer_errors;
	if (!takes_clients_mode)
		params.field_mask |= UX_UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
	if (w->error_callback)
		params.field_mask |= UX_UCP_EP_PARAM_FIELD_ERR_HANDLER;
	params.err_mode = e->peer_errors ? UX_UCP_ERR_HANDLING_MODE_PEER : 0;
	params.err_handler = (ux_handler){on_failure, e};
	return ux.ucp_ep_create(w->handle, &params, &e->handle);
}

ux_status ux_accept(ux_worker *w, ux_endpoint *e) {
	ux_arrival arrival = w->arrivals[0];
	w->arrived--;
	memmove(w->arrivals, w->arrivals + 1, w->arrived * sizeof arrival);

	if (!w->foreign) {
		ux_conn_request_attr attr = {.field_mask = UX_UCP_CONN_REQUEST_ATTR_FIELD_CLIENT_ID};
		ux_status status = ux.ucp_conn_request_query(arrival.request, &attr);
		if (status != UX_UCS_OK || (attr.client_id & ~1ull) != client_mark) {
			reject(arrival);
			return UX_UCS_ERR_REJECTED;
		}
		// UCX allows only the client's mode. If that is not ours, the handshake says so.
		e->peer_errors = attr.client_id & 1;
	}
	ux_ep_params params = {.field_mask = UX_UCP_EP_PARAM_FIELD_CONN_REQUEST, .conn_request = arrival.request};
	return create_endpoint(w, e, params);
}

ux_status ux_dial(ux_worker *w, ux_endpoint *e, const void *address, socklen_t length) {
	ux_ep_params params = {
		.field_mask = UX_UCP_EP_PARAM_FIELD_SOCK_ADDR | UX_UCP_EP_PARAM_FIELD_FLAGS,
		.flags = UX_UCP_EP_PARAMS_FLAGS_CLIENT_SERVER,
		.sockaddr = {address, length},
	};
	if (!w->foreign)
		params.flags |= UX_UCP_EP_PARAMS_FLAGS_SEND_CLIENT_ID;
	return create_endpoint(w, e, params);
}

ux_status ux_connect(ux_worker *w, ux_endpoint *e, const void *worker_address) {
	ux_ep_params params = {.field_mask = UX_UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = worker_address};
	return create_endpoint(w, e, params);
}

void ux_on_end(void *request, ux_status status, void *data) {
	ux_op *op = data;
	// Abort here and not later, while the stack still shows where UCX went wrong.
	assert(!op->ended && "UCX ends a request only once");
	op->ended = true;
	op->status = status;
	op->next = op->worker->ended;
	op->worker->ended = op;
}

static void on_receive(void *request, ux_status status, const ux_tag_recv_info *info, void *data) {
	if (status == UX_UCS_OK || status == UX_UCS_ERR_MESSAGE_TRUNCATED)
		((ux_op *)data)->info = *info;
	ux_on_end(request, status, data);
}

ux_request_param ux_param_for(ux_op *op, void *callback) {
	ux_request_param param = {
		.op_attr_mask = UX_UCP_OP_ATTR_FIELD_CALLBACK | UX_UCP_OP_ATTR_FIELD_USER_DATA,
		.cb = callback,
		.user_data = op,
	};
	if (op->vector) {
		param.op_attr_mask |= UX_UCP_OP_ATTR_FIELD_DATATYPE;
		param.datatype = UX_UCP_DATATYPE_IOV;
	}
	return param;
}

void ux_started(ux_op *op, void *result) {
	ux_status status = ux_status_of(result);
	if (status == UX_UCS_INPROGRESS)
		op->request = result;
	else
		ux_on_end(NULL, status, op);
}

void ux_send(ux_op *op, ux_endpoint *e, uintptr_t data, size_t length, uint64_t tag, bool sync) {
	ux_request_param param = ux_param_for(op, ux_on_end);
	if (sync)
		ux_started(op, ux.ucp_tag_send_sync_nbx(e->handle, (void *)data, length, tag, &param));
	else
		ux_started(op, ux.ucp_tag_send_nbx(e->handle, (void *)data, length, tag, &param));
}

void ux_receive(ux_op *op, uintptr_t data, size_t length, uint64_t tag, uint64_t mask) {
	ux_request_param param = ux_param_for(op, on_receive);
	// Before 1.16, a receive that ends at once tells neither length nor tag.
	param.op_attr_mask |= UX_UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
	ux_started(op, ux.ucp_tag_recv_nbx(op->worker->handle, (void *)data, length, tag, mask, &param));
}

void ux_write(ux_op *op, ux_endpoint *e, uintptr_t data, size_t length) {
	ux_request_param param = ux_param_for(op, ux_on_end);
	ux_started(op, ux.ucp_stream_send_nbx(e->handle, (void *)data, length, &param));
}

void ux_flush(ux_op *op, ux_endpoint *e) {
	ux_request_param param = ux_param_for(op, ux_on_end);
	ux_started(op, ux.ucp_ep_flush_nbx(e->handle, &param));
}

void ux_close(ux_op *op, ux_endpoint *e, bool force) {
	ux_request_param param = ux_param_for(op, ux_on_end);
	param.op_attr_mask |= UX_UCP_OP_ATTR_FIELD_FLAGS;
	param.flags = force ? UX_UCP_EP_CLOSE_FLAG_FORCE : 0;
	ux_started(op, ux.ucp_ep_close_nbx(e->handle, &param));
}

void ux_cancel(ux_op *op) {
	if (op->request)
		ux.ucp_request_cancel(op->worker->handle, op->request);
}

void ux_request_free(ux_op *op) {
	if (op->request)
		ux.ucp_request_free(op->request);
	// Pieces that have ended have freed their own requests.
	if (op->unfinished == 0)
		return;
	for (size_t i = 0; i < op->piece_count; i++)
		if (op->pieces[i].request)
			ux.ucp_request_free(op->pieces[i].request);
}

bool ux_probe(ux_worker *w, uint64_t tag, uint64_t mask, ux_tag_recv_info *info) {
	return ux.ucp_tag_probe_nb(w->handle, tag, mask, 0, info) != NULL;
}

void *ux_read(ux_endpoint *e, size_t *length) {
	void *piece = ux.ucp_stream_recv_data_nb(e->handle, length);
	return ux_status_of(piece) == UX_UCS_INPROGRESS ? piece : NULL;
}

void ux_read_done(ux_endpoint *e, void *piece) { ux.ucp_stream_data_release(e->handle, piece); }
