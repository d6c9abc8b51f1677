// The part of libucp's binary interface that we use, as of 1.13. Later versions
// only append fields, and read none whose mask bit is unset. testdata/abi_check.c
// checks all of it against the real headers.
#ifndef RUNNER_UCX_ABI_H
#define RUNNER_UCX_ABI_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>

// X(name, value): the library's constant `name` is UX_name here.
#define UX_CONSTANTS(X) \
	X(UCS_OK, 0) \
	X(UCS_INPROGRESS, 1) \
	X(UCS_ERR_NO_MEMORY, -4) \
	X(UCS_ERR_UNREACHABLE, -6) \
	X(UCS_ERR_NOT_IMPLEMENTED, -8) \
	X(UCS_ERR_MESSAGE_TRUNCATED, -9) \
	X(UCS_ERR_NO_DEVICE, -14) \
	X(UCS_ERR_BUSY, -15) \
	X(UCS_ERR_CANCELED, -16) \
	X(UCS_ERR_SHMEM_SEGMENT, -17) \
	X(UCS_ERR_TIMED_OUT, -20) \
	X(UCS_ERR_UNSUPPORTED, -22) \
	X(UCS_ERR_REJECTED, -23) \
	X(UCS_ERR_NOT_CONNECTED, -24) \
	X(UCS_ERR_CONNECTION_RESET, -25) \
	X(UCS_ERR_FIRST_LINK_FAILURE, -40) \
	X(UCS_ERR_LAST_ENDPOINT_FAILURE, -89) \
	X(UCS_ERR_LAST, -100) \
	X(UCS_LOG_FUNC_RC_STOP, 0) \
	X(UCS_LOG_FUNC_RC_CONTINUE, 1) \
	X(UCS_THREAD_MODE_SINGLE, 0) \
	X(UCS_MEMORY_TYPE_CUDA, 1) \
	X(UCP_PARAM_FIELD_FEATURES, 1 << 0) \
	X(UCP_PARAM_FIELD_MT_WORKERS_SHARED, 1 << 5) \
	X(UCP_FEATURE_TAG, 1 << 0) \
	X(UCP_FEATURE_RMA, 1 << 1) \
	X(UCP_FEATURE_WAKEUP, 1 << 4) \
	X(UCP_FEATURE_STREAM, 1 << 5) \
	X(UCP_FEATURE_AM, 1 << 6) \
	X(UCP_ATTR_FIELD_MEMORY_TYPES, 1 << 2) \
	X(UCP_WORKER_PARAM_FIELD_THREAD_MODE, 1 << 0) \
	X(UCP_WORKER_PARAM_FIELD_FLAGS, 1 << 5) \
	X(UCP_WORKER_PARAM_FIELD_CLIENT_ID, 1 << 8) \
	X(UCP_WORKER_FLAG_IGNORE_REQUEST_LEAK, 1 << 0) \
	X(UCP_LISTENER_PARAM_FIELD_SOCK_ADDR, 1 << 0) \
	X(UCP_LISTENER_PARAM_FIELD_CONN_HANDLER, 1 << 2) \
	X(UCP_LISTENER_ATTR_FIELD_SOCKADDR, 1 << 0) \
	X(UCP_CONN_REQUEST_ATTR_FIELD_CLIENT_ID, 1 << 1) \
	X(UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, 1 << 0) \
	X(UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE, 1 << 1) \
	X(UCP_EP_PARAM_FIELD_ERR_HANDLER, 1 << 2) \
	X(UCP_EP_PARAM_FIELD_SOCK_ADDR, 1 << 4) \
	X(UCP_EP_PARAM_FIELD_FLAGS, 1 << 5) \
	X(UCP_EP_PARAM_FIELD_CONN_REQUEST, 1 << 6) \
	X(UCP_EP_PARAMS_FLAGS_CLIENT_SERVER, 1 << 0) \
	X(UCP_EP_PARAMS_FLAGS_SEND_CLIENT_ID, 1 << 2) \
	X(UCP_EP_CLOSE_FLAG_FORCE, 1 << 0) \
	X(UCP_ERR_HANDLING_MODE_PEER, 1) \
	X(UCP_OP_ATTR_FIELD_CALLBACK, 1 << 1) \
	X(UCP_OP_ATTR_FIELD_USER_DATA, 1 << 2) \
	X(UCP_OP_ATTR_FIELD_DATATYPE, 1 << 3) \
	X(UCP_OP_ATTR_FIELD_FLAGS, 1 << 4) \
	X(UCP_OP_ATTR_FLAG_NO_IMM_CMPL, 1 << 16) \
	X(UCP_OP_ATTR_FLAG_MULTI_SEND, 1 << 19) \
	X(UCP_DATATYPE_IOV, 2) \
	X(UCP_AM_HANDLER_PARAM_FIELD_ID, 1 << 0) \
	X(UCP_AM_HANDLER_PARAM_FIELD_FLAGS, 1 << 1) \
	X(UCP_AM_HANDLER_PARAM_FIELD_CB, 1 << 2) \
	X(UCP_AM_HANDLER_PARAM_FIELD_ARG, 1 << 3) \
	X(UCP_AM_FLAG_WHOLE_MSG, 1 << 0) \
	X(UCP_AM_FLAG_PERSISTENT_DATA, 1 << 1) \
	X(UCP_AM_RECV_ATTR_FLAG_RNDV, 1 << 17) \
	X(UCP_MEM_MAP_PARAM_FIELD_ADDRESS, 1 << 0) \
	X(UCP_MEM_MAP_PARAM_FIELD_LENGTH, 1 << 1) \
	X(UCP_MEM_MAP_PARAM_FIELD_FLAGS, 1 << 2) \
	X(UCP_MEM_MAP_ALLOCATE, 1 << 1) \
	X(UCP_MEM_ATTR_FIELD_ADDRESS, 1 << 0)

#define UX_DECLARE_CONSTANT(name, value) UX_##name = (value),
enum { UX_CONSTANTS(UX_DECLARE_CONSTANT) };

typedef int8_t ux_status;

typedef struct {
	const struct sockaddr *addr;
	socklen_t addrlen;
} ux_sock_addr;

typedef struct {
	uint64_t field_mask, features;
	size_t request_size;
	void *request_init, *request_cleanup;
	uint64_t tag_sender_mask;
	int mt_workers_shared;
} ux_params;

typedef struct {
	uint64_t field_mask;
	size_t request_size;
	int thread_mode;
	uint64_t memory_types;
} ux_context_attr;

typedef struct {
	uint64_t field_mask;
	int thread_mode;
	uint64_t cpu_mask[16];
	unsigned events;
	void *user_data;
	int event_fd;
	uint64_t flags;
	const char *name;
	size_t am_alignment;
	uint64_t client_id;
} ux_worker_params;

typedef struct {
	void *cb, *arg;
} ux_handler;

typedef struct {
	uint64_t field_mask;
	ux_sock_addr sockaddr;
	ux_handler accept_handler, conn_handler;
} ux_listener_params;

typedef struct {
	uint64_t field_mask;
	struct sockaddr_storage sockaddr;
} ux_listener_attr;

typedef struct {
	uint64_t field_mask;
	struct sockaddr_storage client_address;
	uint64_t client_id;
} ux_conn_request_attr;

typedef struct {
	uint64_t field_mask;
	const void *address;
	int err_mode;
	ux_handler err_handler;
	void *user_data;
	unsigned flags;
	ux_sock_addr sockaddr;
	void *conn_request;
} ux_ep_params;

typedef struct {
	uint64_t sender_tag;
	size_t length;
} ux_tag_recv_info;

typedef struct {
	uint32_t op_attr_mask, flags;
	void *request, *cb;
	uint64_t datatype;
	void *user_data, *reply_buffer;
	int memory_type;
	void *recv_info, *memh;
} ux_request_param;

typedef struct {
	uint64_t field_mask;
	void *address;
	size_t length;
	unsigned flags;
} ux_mem_map_params;

typedef struct {
	uint64_t field_mask;
	void *address;
} ux_mem_attr;

typedef struct {
	uintptr_t buffer;
	size_t length;
} ux_dt_iov;

typedef struct {
	uint64_t field_mask;
	unsigned id;
	uint32_t flags;
	void *cb, *arg;
} ux_am_handler_param;

typedef struct {
	uint64_t recv_attr;
} ux_am_recv_param;

// The names by which UX_FUNCTIONS refers to the library's handles and to the types above.
// abi_check.c defines UX_REAL_TYPES, which turns them into UCX's own types, and so compares the signatures.
#ifndef UX_REAL_TYPES
#define UX_T(ours, theirs) ours
#else
#define UX_T(ours, theirs) theirs
#endif
#define UX_STATUS UX_T(ux_status, ucs_status_t)
#define UX_CONTEXT UX_T(void *, ucp_context_h)
#define UX_WORKER UX_T(void *, ucp_worker_h)
#define UX_EP UX_T(void *, ucp_ep_h)
#define UX_LISTENER UX_T(void *, ucp_listener_h)
#define UX_CONN_REQUEST UX_T(void *, ucp_conn_request_h)
#define UX_MESSAGE UX_T(void *, ucp_tag_message_h)
#define UX_MEM UX_T(void *, ucp_mem_h)
#define UX_KEY UX_T(void *, ucp_rkey_h)
#define UX_ADDRESS UX_T(void, ucp_address_t) *
#define UX_STRUCT(name) UX_T(ux_##name, ucp_##name##_t) *
#define UX_PARAM const UX_STRUCT(request_param)

// X(result, name, parameters...)
#define UX_FUNCTIONS(X) \
	X(const char *, ucs_status_string, UX_STATUS) \
	X(void, ucs_log_push_handler, UX_T(void *, ucs_log_func_t)) \
	X(void, ucp_get_version, unsigned *, unsigned *, unsigned *) \
	X(UX_STATUS, ucp_init_version, unsigned, unsigned, const UX_STRUCT(params), \
	  const UX_T(void, ucp_config_t) *, UX_CONTEXT *) \
	X(UX_STATUS, ucp_context_query, UX_CONTEXT, UX_STRUCT(context_attr)) \
	X(void, ucp_context_print_info, UX_CONTEXT, FILE *) \
	X(UX_STATUS, ucp_mem_map, UX_CONTEXT, const UX_STRUCT(mem_map_params), UX_MEM *) \
	X(UX_STATUS, ucp_mem_query, UX_MEM, UX_STRUCT(mem_attr)) \
	X(UX_STATUS, ucp_mem_unmap, UX_CONTEXT, UX_MEM) \
	X(UX_STATUS, ucp_rkey_pack, UX_CONTEXT, UX_MEM, void **, size_t *) \
	X(void, ucp_rkey_buffer_release, void *) \
	X(UX_STATUS, ucp_ep_rkey_unpack, UX_EP, const void *, UX_KEY *) \
	X(void, ucp_rkey_destroy, UX_KEY) \
	X(UX_STATUS, ucp_worker_create, UX_CONTEXT, const UX_STRUCT(worker_params), UX_WORKER *) \
	X(void, ucp_worker_destroy, UX_WORKER) \
	X(UX_STATUS, ucp_worker_get_address, UX_WORKER, UX_ADDRESS *, size_t *) \
	X(void, ucp_worker_release_address, UX_WORKER, UX_ADDRESS) \
	X(UX_STATUS, ucp_worker_get_efd, UX_WORKER, int *) \
	X(UX_STATUS, ucp_worker_arm, UX_WORKER) \
	X(unsigned, ucp_worker_progress, UX_WORKER) \
	X(UX_STATUS, ucp_worker_fence, UX_WORKER) \
	X(UX_STATUS, ucp_worker_set_am_recv_handler, UX_WORKER, const UX_STRUCT(am_handler_param)) \
	X(UX_STATUS, ucp_listener_create, UX_WORKER, const UX_STRUCT(listener_params), UX_LISTENER *) \
	X(UX_STATUS, ucp_listener_query, UX_LISTENER, UX_STRUCT(listener_attr)) \
	X(UX_STATUS, ucp_listener_reject, UX_LISTENER, UX_CONN_REQUEST) \
	X(void, ucp_listener_destroy, UX_LISTENER) \
	X(UX_STATUS, ucp_conn_request_query, UX_CONN_REQUEST, UX_STRUCT(conn_request_attr)) \
	X(UX_STATUS, ucp_ep_create, UX_WORKER, const UX_STRUCT(ep_params), UX_EP *) \
	X(void, ucp_ep_print_info, UX_EP, FILE *) \
	X(void *, ucp_ep_flush_nbx, UX_EP, UX_PARAM) \
	X(void *, ucp_ep_close_nbx, UX_EP, UX_PARAM) \
	X(void *, ucp_stream_send_nbx, UX_EP, const void *, size_t, UX_PARAM) \
	X(void *, ucp_stream_recv_data_nb, UX_EP, size_t *) \
	X(void, ucp_stream_data_release, UX_EP, void *) \
	X(void *, ucp_tag_send_nbx, UX_EP, const void *, size_t, uint64_t, UX_PARAM) \
	X(void *, ucp_tag_send_sync_nbx, UX_EP, const void *, size_t, uint64_t, UX_PARAM) \
	X(void *, ucp_tag_recv_nbx, UX_WORKER, void *, size_t, uint64_t, uint64_t, UX_PARAM) \
	X(UX_MESSAGE, ucp_tag_probe_nb, UX_WORKER, uint64_t, uint64_t, int, UX_STRUCT(tag_recv_info)) \
	X(void *, ucp_put_nbx, UX_EP, const void *, size_t, uint64_t, UX_KEY, UX_PARAM) \
	X(void *, ucp_get_nbx, UX_EP, void *, size_t, uint64_t, UX_KEY, UX_PARAM) \
	X(void *, ucp_am_send_nbx, UX_EP, unsigned, const void *, size_t, const void *, size_t, UX_PARAM) \
	X(void *, ucp_am_recv_data_nbx, UX_WORKER, void *, void *, size_t, UX_PARAM) \
	X(void, ucp_am_data_release, UX_WORKER, void *) \
	X(UX_STATUS, ucp_request_check_status, void *) \
	X(void, ucp_request_cancel, UX_WORKER, void *) \
	X(void, ucp_request_release, void *) \
	X(void, ucp_request_free, void *)

#define UX_DECLARE_FUNCTION(result, name, ...) result (*name)(__VA_ARGS__);
struct ux_functions {
	UX_FUNCTIONS(UX_DECLARE_FUNCTION)
};

// ux is filled when the library loads, and never changes afterwards.
extern struct ux_functions ux;

// ux_status_of reads the result of a call that may start a request: a status
// in place of a pointer, or else a request in progress.
static inline ux_status ux_status_of(void *result) {
	intptr_t value = (intptr_t)result;
	if (value <= 0 && value >= UX_UCS_ERR_LAST)
		return (ux_status)value;
	return UX_UCS_INPROGRESS;
}

#endif
