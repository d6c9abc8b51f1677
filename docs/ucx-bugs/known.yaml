# For runner hunt --known. Each reason is a row of ../ucx-bugs.md.
- title: "mismatch: ucx.recv gives an unexpected length, with UCX_MM_SEG_SIZE high"
  reason: large-segment
- title: "crash: SIGSEGV in ucs_mpool_add_to_freelist, under ucs_mpool_put, with UCX_MM_SEG_SIZE unequal"
  reason: unequal-segments
- title: "crash: SIGSEGV in uct_iface_release_desc, under ucp_am_recv_data_nbx"
  if: version_lt(host.ucx, "1.22")
  reason: late-active-receive
- title: "crash: SIGSEGV in ucs_mpool_add_to_freelist, under ucp_am_recv_data_nbx"
  if: version_lt(host.ucx, "1.22")
  reason: late-active-receive
- title: "crash: SIGSEGV in ucp_ep_get_lane, under ucp_wireup_init_lanes, with UCX_NUM_EPS unequal"
  reason: unequal-num-eps
- title: "unreachable: UCX: Connection reset by remote peer, after an error at wireup.c:477, with UCX_RNDV_SCHEME unequal"
  reason: unequal-scheme
- title: "crash: SIGABRT in uct_tcp_ep_pending_purge_cb, under uct_tcp_ep_pending_purge: assertion `0`, with UCX_TCP_SYN_CNT=0"
  reason: socket-option
- title: "crash: SIGABRT in uct_tcp_ep_pending_purge: assertion `0`, with UCX_TCP_SYN_CNT high"
  reason: socket-option
- title: "crash: SIGABRT in uct_tcp_ep_pending_purge: assertion `0`, with UCX_TCP_MAX_CONN_RETRIES=0"
  reason: socket-option
- title: "timeout: waiting for UCX, after an error at wireup.c:183, with UCX_MM_SEG_SIZE low"
  reason: small-segment
- title: "timeout: waiting for the manager at … to answer, after an error at wireup.c:183, with UCX_TCP_TX_SEG_SIZE low"
  reason: small-segment
- title: "crash: SIGABRT in ucp_ep_config_init: assertion `config->rndv.rkey_size <= config->am.max_bcopy`, with UCX_MM_SEG_SIZE=0"
  reason: empty-segment
- title: "timeout: a put does not end, with UCX_CMA_SEG_SIZE=0"
  reason: empty-cma-segment
- title: "crash: SIGFPE in ucp_proto_multi_init, with UCX_NUM_PPN=0"
  reason: no-processes
- title: "crash: SIGABRT in ucp_proto_multi_init: assertion `params->max_lanes <= 6`, with UCX_MAX_EAGER_RAILS high and UCX_PROTO_ENABLE=y"
  if: version_lt(host.ucx, "1.14")
  reason: many-rails
- title: "crash: SIGABRT in ucp_proto_multi_init: assertion `params->max_lanes <= 6`, with UCX_MAX_RNDV_RAILS high and UCX_PROTO_ENABLE=y"
  if: version_lt(host.ucx, "1.14")
  reason: many-rails
- title: "crash: SIGSEGV in uct_mm_iface_recv_desc_init, with UCX_MM_ALLOC=mmap"
  reason: mmap-allocator
- title: "crash: SIGSEGV in libuct.so.0, under ucs_mpool_grow, with UCX_MM_ALLOC=heap"
  reason: mmap-allocator
- title: "crash: SIGABRT in ucp_wireup_init_lanes, at its line 2081, with UCX_MAX_EAGER_RAILS high and UCX_PROTO_ENABLE unequal"
  reason: unequal-protocols
- title: "crash: SIGSEGV in ucs_mpool_add_to_freelist, under ucp_tag_recv_nbx, with UCX_TCP_MAX_IOV unequal"
  reason: no-iov
- title: "crash: SIGSEGV in memcpy, under ucp_eager_only_handler, with UCX_TCP_RX_SEG_SIZE unequal and UCX_ZCOPY_THRESH low"
  reason: unequal-tcp-segments
- title: "crash: SIGABRT in ucp_request_try_send, under ucp_get_req_handler, at its line 356"
  reason: cut-off-get
- title: "unreachable: UCX: Operation rejected by remote peer, after an error at address.c:988, with UCX_CM_USE_ALL_DEVICES unequal"
  reason: unequal-devices
- title: "crash: SIGABRT in ucp_request_try_send, under ucp_get_req_handler, at its line 346"
  reason: cut-off-get
- title: "crash: SIGABRT in ucp_request_try_send, under ucp_get_req_handler, at its line 361"
  reason: cut-off-get
- title: "crash: SIGABRT in ucp_request_try_send, under ucp_get_req_handler, at its line 317"
  reason: cut-off-get
- title: "crash: SIGABRT in ucp_request_try_send, under ucp_get_req_handler, at its line 319"
  reason: cut-off-get
- title: "crash: SIGABRT in ucp_get_req_handler"
  reason: cut-off-get
- title: "crash: SIGABRT in ucp_rma_sw_send_cmpl"
  reason: cut-off-put
- title: "crash: SIGABRT in ucp_request_try_send, under ucp_rma_sw_send_cmpl, at its line 346"
  reason: cut-off-put
- title: "crash: SIGABRT in ucp_request_try_send, under ucp_rma_sw_send_cmpl, at its line 361"
  reason: cut-off-put
- title: "crash: SIGABRT in ucp_wireup_init_lanes, with UCX_MM_ERROR_HANDLING unequal"
  if: version_lt(host.ucx, "1.19")
  reason: unequal-error-handling
- title: "crash: SIGSEGV in ucp_proto_rndv_send_reply, with UCX_PROTO_INDIRECT_ID=off"
  reason: direct-ids
- title: "crash: SIGABRT in libuct.so.0.0.0, under ucp_worker_iface_init: assertion `iface->fifo_poll_count >= 1`, with UCX_MM_FIFO_MAX_POLL=0"
  if: version_lt(host.ucx, "1.14")
  reason: no-polling
# This title has no traits, so that a hunt still draws unified mode.
- title: "unreachable: no connection to …, after an error at select.c:721"
  reason: unified-shared-memory
- title: "crash: SIGABRT in ucp_rndv_receive: assertion `(*ep_p)->worker == worker`, with UCX_PROTO_INDIRECT_ID=off"
  reason: direct-ids
