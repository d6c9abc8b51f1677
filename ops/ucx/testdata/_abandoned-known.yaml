- title: "crash: SIGABRT in uct_tcp_ep_pending_purge_cb, under uct_tcp_ep_pending_purge: assertion `0`"
  reason: UCX 1.22 aborts in rare runs when a listener connects back to a client that has gone.
