// This compiles only if abi.h agrees with the real headers.
#include <ucp/api/ucp.h>
#include <ucs/debug/log_def.h>
#define UX_REAL_TYPES
#include "abi.h"

#define CHECK_CONSTANT(name, value) _Static_assert((long long)name == (value), #name);
UX_CONSTANTS(CHECK_CONSTANT)

#define CHECK_FUNCTION(result, name, ...) \
	_Static_assert(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)), #name);
UX_FUNCTIONS(CHECK_FUNCTION)

_Static_assert(sizeof(ux_status) == sizeof(ucs_status_t), "status");
_Static_assert(sizeof(ux_tag_recv_info) == sizeof(ucp_tag_recv_info_t), "UCX writes all of tag_recv_info");
_Static_assert(sizeof(ux_dt_iov) == sizeof(ucp_dt_iov_t), "UCX reads an array of dt_iov");

#define SAME(ours, theirs, field) \
	_Static_assert(offsetof(ours, field) == offsetof(theirs, field) && \
		sizeof(((ours *)0)->field) == sizeof(((theirs *)0)->field), #theirs "." #field);
#define FIELD(name, field) SAME(ux_##name, ucp_##name##_t, field)

SAME(ux_sock_addr, ucs_sock_addr_t, addr)
SAME(ux_sock_addr, ucs_sock_addr_t, addrlen)
FIELD(params, field_mask)
FIELD(params, features)
FIELD(params, mt_workers_shared)
FIELD(context_attr, field_mask)
FIELD(context_attr, memory_types)
FIELD(worker_params, field_mask)
FIELD(worker_params, thread_mode)
FIELD(worker_params, flags)
FIELD(worker_params, client_id)
FIELD(listener_params, field_mask)
FIELD(listener_params, sockaddr)
FIELD(listener_params, conn_handler.cb)
FIELD(listener_params, conn_handler.arg)
FIELD(listener_attr, field_mask)
FIELD(listener_attr, sockaddr)
FIELD(conn_request_attr, field_mask)
FIELD(conn_request_attr, client_id)
FIELD(ep_params, field_mask)
FIELD(ep_params, address)
FIELD(ep_params, err_mode)
FIELD(ep_params, err_handler.cb)
FIELD(ep_params, err_handler.arg)
FIELD(ep_params, flags)
FIELD(ep_params, sockaddr)
FIELD(ep_params, conn_request)
FIELD(tag_recv_info, sender_tag)
FIELD(tag_recv_info, length)
FIELD(request_param, op_attr_mask)
FIELD(request_param, flags)
FIELD(request_param, cb)
FIELD(request_param, datatype)
FIELD(request_param, user_data)
FIELD(mem_map_params, field_mask)
FIELD(mem_map_params, address)
FIELD(mem_map_params, length)
FIELD(mem_map_params, flags)
FIELD(mem_attr, field_mask)
FIELD(mem_attr, address)
FIELD(dt_iov, buffer)
FIELD(dt_iov, length)
FIELD(am_handler_param, field_mask)
FIELD(am_handler_param, id)
FIELD(am_handler_param, flags)
FIELD(am_handler_param, cb)
FIELD(am_handler_param, arg)
FIELD(am_recv_param, recv_attr)

// The callbacks that we give as plain pointers.
#define CALLBACK(type, ...) _Static_assert(__builtin_types_compatible_p(type, void (*)(__VA_ARGS__)), #type);
CALLBACK(ucp_send_nbx_callback_t, void *, ucs_status_t, void *)
CALLBACK(ucp_tag_recv_nbx_callback_t, void *, ucs_status_t, const ucp_tag_recv_info_t *, void *)
CALLBACK(ucp_am_recv_data_nbx_callback_t, void *, ucs_status_t, size_t, void *)
CALLBACK(ucp_err_handler_cb_t, void *, ucp_ep_h, ucs_status_t)
CALLBACK(ucp_listener_conn_callback_t, ucp_conn_request_h, void *)
_Static_assert(__builtin_types_compatible_p(ucs_log_func_t, ucs_log_func_rc_t (*)(const char *, unsigned, const char *,
	ucs_log_level_t, const ucs_log_component_config_t *, const char *, va_list)), "ucs_log_func_t");
_Static_assert(__builtin_types_compatible_p(ucp_am_recv_callback_t, ucs_status_t (*)(void *, const void *, size_t,
	void *, size_t, const ucp_am_recv_param_t *)), "ucp_am_recv_callback_t");
