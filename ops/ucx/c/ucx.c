#include <arpa/inet.h>
#include <sys/queue.h>
#include <ucp/api/ucp.h>

// ---- UCX ----
// A manager is a worker, on a thread of its own. A conn is an endpoint. Since tags match per
// worker, the high half of a tag is the receiver's number for the conn, except with RAW.
// Throughout, m is a manager, k a conn and r a request.

typedef struct manager manager;
typedef struct conn conn;
typedef struct request request;

enum {
	// A manager remembers the hang-ups of this many conns, by their ids modulo this number.
	HANG_UP_SLOTS = 4096,
	// This many clients may wait for a listener to accept them.
	MAX_ARRIVALS = 64,
	// One turn of progress calls UCX at most this often.
	MAX_PROGRESS_CALLS = 64,
	// A conn has at most this many puts and gets in flight. The rest wait in its backlog.
	MAX_IN_FLIGHT = 4096,
};

// An idle worker sleeps on its descriptor. Its naps double from the shortest to the longest.
#define SHORTEST_NAP 0.001

#define LONGEST_NAP 0.064

// The seconds that conns get to close in order. Only a frozen peer makes them use all that time.
#define CLOSE_GRACE 0.2

struct settings {
	enum { SOCKET, LISTENER, RAW } bootstrap;
	bool peer_errors, no_error_callback, manual_progress;
	int port;
};

// The memory that a message is sent from or received into. With no buffer, it is the 8 bytes of value.
struct data {
	uint64_t value;
	buffer **buffers; // up to a NULL
	bool iov;
};

#define VALUE(n) ((struct data){n, NULL, false})

#define BUFFER(b) ((struct data){0, (buffer *[]){b, NULL}, false})

#define IOV(...) ((struct data){0, (buffer *[]){__VA_ARGS__, NULL}, true})

struct request {
	const char *what; // such as "a send", for messages
	struct step made; // the step that posted it
	manager *manager;
	conn *conn;   // NULL for a receive from any peer
	void *handle; // UCX's request, while it is in progress
	ucs_status_t status;
	bool ended;
	bool receives;
	bool canceled; // This side has asked UCX to end it.
	bool excused;  // The case does not care how it ends.
	bool is_open;  // No step has seen it end.
	bool is_close;
	uint64_t tag, length, value;
	buffer **buffers;
	void *address; // with count, the data as UCX takes it
	size_t count;
	TAILQ_ENTRY(request) pending, open;
#if USES_ACTIVE_MESSAGES
	bool awaits_active; // It is an active receive whose message has not come.
#endif
#if USES_ONE_SIDED
	request *whole; // the transfer, if this is one of its pieces
	int unfinished; // the pieces in flight, and 1 for a place in the backlog
	struct key *key;
	struct transfer *transfer;
	bool (*post)(request *); // reports whether the request is done with the backlog
	request *later;          // the next in the backlog, or among the spare parts
#endif
};

struct conn {
	manager *manager;
	manager *peer;    // NULL if a RAW client has made the conn
	long peer_opened; // tells the peer from a later manager in the same place
	uint32_t id, peer_id;
	ucp_ep_h ep;
	ucs_status_t failure; // the status that the error callback got
	bool fresh;           // It stays out of the cache.
	bool unclaimed;       // A peer has made it, and no step has given it yet.
	bool closed, forced;
	request *closing;
	const int *moves; // the rest of its handshake, or NULL
#if USES_LISTENER
	request *wiring;    // the flush that waits for its wire-up
	size_t said, heard; // the bytes of the handshake so far
#endif
#if USES_ONE_SIDED
	struct key *keys;
	request *backlog;
	request *spare_parts; // requests of pieces that have ended, to be used again
	int in_flight;
#endif
	conn *older;
};

#if USES_ACTIVE_MESSAGES
// An active message that no receive has taken. UCX keeps its data.
struct active {
	void *data;
	size_t length;
	unsigned id;
	bool rendezvous;
	TAILQ_ENTRY(active) link;
};
#endif

struct manager {
	// Other processes use these fields.
	struct settings settings;
	int thread;
	_Atomic long opened; // the number of the step that opened it, or 0 once it is closed
	_Atomic long driven; // the number of a step during which even a manual manager works
	char address[16384];
	_Atomic bool hung_up[HANG_UP_SLOTS];
	struct { // a manager that is connecting to this one
		_Atomic bool ringing;
		ptrdiff_t from;      // the caller's offset in the shared memory
		uint32_t id, answer; // the caller's id for the conn, and this manager's
		ucs_status_t status;
	} call;
	// Only its own thread uses these fields.
	ucp_worker_h worker;
	int events;
	double nap;
	uint32_t last_id;
	conn *conns;                   // newest first, closed ones too
	TAILQ_HEAD(, request) pending; // the requests in progress
	TAILQ_HEAD(, request) open;    // the requests whose end no step has seen
#if USES_LISTENER
	ucp_listener_h listener;
	ucp_conn_request_h arrivals[MAX_ARRIVALS];
	int arrived;
#endif
#if USES_ACTIVE_MESSAGES
	TAILQ_HEAD(, active) actives;
	bool unsorted; // A message or a receive has come since they were last matched.
#endif
};

#if USES_ONE_SIDED
typedef struct {
	manager *manager; // valid in its own process only
	ptrdiff_t offset_of_manager;
	int thread;
	long registered; // the number of the step that registered it, which names the region
	buffer *buffer;
	ucp_mem_h memory;
	uint64_t address;
	char packed[4096];
} region;

// A region's key, unpacked for one conn.
struct key {
	long registered;
	ucp_rkey_h handle;
	int transfers;
	struct key *next;
};

struct piece {
	size_t local, remote, size;
};

// The pieces of a put or a get: a list, or else a stride.
struct transfer {
	bool gets;
	uint64_t remote;
	struct piece *list, stride;
	size_t count, posted;
};
#endif

struct ucx_result {
	uint64_t length, tag, value, id;
	bool found, done, failed, cached;
};

// The result of the last step.
static _Thread_local struct ucx_result got;

static ucp_context_h context;

// The manager of this thread.
static _Thread_local manager *own;

// The shared memory has another address in each process, so managers name each other by their offsets in it.
static ptrdiff_t offset_of(manager *m) { return (char *)m - (char *)shared; }

static manager *manager_by_offset(ptrdiff_t offset) { return (manager *)((char *)shared + offset); }

// Gives the first of two statuses that is a failure.
static ucs_status_t first_failure(ucs_status_t earlier, ucs_status_t later) {
	return earlier != UCS_OK ? earlier : later;
}

static int outcome_of(ucs_status_t status) {
	switch (status) {
	case UCS_OK:
		return OK;
	case UCS_ERR_NO_MEMORY:
	case UCS_ERR_SHMEM_SEGMENT:
		return NO_MEMORY;
	case UCS_ERR_UNREACHABLE:
	case UCS_ERR_REJECTED:
		return UNREACHABLE;
	case UCS_ERR_NOT_IMPLEMENTED:
	case UCS_ERR_UNSUPPORTED:
	case UCS_ERR_NO_DEVICE:
		return UNSUPPORTED;
	case UCS_ERR_MESSAGE_TRUNCATED:
		return TRUNCATED;
	case UCS_ERR_BUSY:
		return BUSY;
	case UCS_ERR_CANCELED:
		return CANCELED;
	case UCS_ERR_CONNECTION_RESET:
	case UCS_ERR_NOT_CONNECTED:
	case UCS_ERR_TIMED_OUT:
		return PEER_LOST;
	default:
		if (status <= UCS_ERR_FIRST_LINK_FAILURE && status >= UCS_ERR_LAST_ENDPOINT_FAILURE)
			return PEER_LOST;
		return INVALID;
	}
}

static _Noreturn void fail_with(int outcome, const char *what, ucs_status_t status) {
	fail(outcome, "%s: UCS status %d: %s", what, status, ucs_status_string(status));
}

static void check(ucs_status_t status, const char *what) {
	if (status != UCS_OK)
		fail_with(outcome_of(status), what, status);
}

static bool was_killed(manager *m) { return shared->killed[threads[m->thread].process]; }

// Reports whether the peer is known to have gone, or to have closed its end.
static bool lost(conn *k) {
	if (k->failure)
		return true;
	if (k->manager->settings.bootstrap != SOCKET || k->closed)
		return false;
	// Of an endpoint made from an address, UCX may never say that the peer has gone.
	manager *peer = k->peer;
	return peer->opened != k->peer_opened || peer->hung_up[k->peer_id % HANG_UP_SLOTS] || was_killed(peer);
}

// UCX has many statuses for work on a conn whose peer has gone, and all become PEER_LOST.
static int outcome_on(conn *k, ucs_status_t status) {
	int outcome = outcome_of(status);
	bool vague = outcome & (CANCELED | INVALID | NO_MEMORY);
	bool detached = status == UCS_ERR_SHMEM_SEGMENT && k->manager->settings.bootstrap != SOCKET;
	if (outcome == UNREACHABLE || detached || (vague && lost(k)))
		return PEER_LOST;
	return outcome;
}

static request *new_request(manager *m, conn *k, const char *what) {
	request *r = zeroed(sizeof *r);
	*r = (request){.what = what, .made = current, .manager = m, .conn = k};
	TAILQ_INSERT_TAIL(&m->pending, r, pending);
	return r;
}

static void free_handle(request *r) {
	if (r->handle)
		ucp_request_free(r->handle);
	r->handle = NULL;
}

static void end_request(request *r, ucs_status_t status) {
	TAILQ_REMOVE(&r->manager->pending, r, pending);
	free_handle(r);
	r->status = status;
	r->ended = true;
	for (buffer **b = r->buffers; b && *b; b++)
		(*b)->whole->users--;
#if USES_ONE_SIDED
	if (r->key)
		r->key->transfers--;
	request *whole = r->whole;
	if (!whole)
		return;
	// A piece makes room for another, and the last piece ends its transfer.
	r->conn->in_flight--;
	r->later = r->conn->spare_parts;
	r->conn->spare_parts = r;
	if (whole->ended)
		return;
	whole->status = first_failure(whole->status, status);
	whole->unfinished--;
	if (whole->unfinished == 0)
		end_request(whole, whole->status);
#endif
}

static void on_end(void *handle, ucs_status_t status, void *r) { end_request(r, status); }

static ucp_request_param_t param_for(request *r) {
	return (ucp_request_param_t){
		.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
		.cb.send = on_end,
		.user_data = r,
	};
}

// Takes the result of a call that posts a request. The callback may have ended the request during that call.
static request *started(request *r, ucs_status_ptr_t result) {
	if (!UCS_PTR_IS_PTR(result)) {
		if (!r->ended)
			end_request(r, UCS_PTR_STATUS(result));
	} else if (r->ended) {
		ucp_request_free(result);
	} else {
		r->handle = result;
	}
	return r;
}

// Ends a request at once if its endpoint is closing or has failed. A send there can spin for ever.
static bool refused(request *r) {
	if (r->conn->closing)
		end_request(r, UCS_ERR_CANCELED);
	else if (r->conn->failure)
		end_request(r, r->conn->failure);
	return r->ended;
}

#if USES_ONE_SIDED
// Posts the requests that wait for room among a conn's puts and gets in flight, oldest first.
static void advance_backlog(conn *k) {
	while (k->backlog && k->backlog->post(k->backlog))
		k->backlog = k->backlog->later;
}

// Adds a request to its conn's backlog. Once it is first there, post is called until it gives true.
static request *enqueue(request *r, bool (*post)(request *)) {
	request **end = &r->conn->backlog;
	while (*end)
		end = &(*end)->later;
	*end = r;
	r->post = post;
	r->unfinished = 1; // Its place here counts too, so that it cannot end before its last piece has started.
	advance_backlog(r->conn);
	return r;
}

// Takes note that a request has nothing more to post. It ends with its last piece.
static void leave_backlog(request *r, ucs_status_t status) {
	r->status = first_failure(r->status, status);
	r->unfinished--;
	if (r->unfinished == 0)
		end_request(r, r->status);
}
#endif

static bool start_flush(request *r) {
	ucp_request_param_t param = param_for(r);
	if (!refused(r))
		started(r, ucp_ep_flush_nbx(r->conn->ep, &param));
	return true;
}

static request *post_flush(conn *k) {
	request *r = new_request(k->manager, k, "a flush");
#if USES_ONE_SIDED
	if (k->backlog)
		return enqueue(r, start_flush);
#endif
	start_flush(r);
	return r;
}

static void on_failure(void *k, ucp_ep_h ep, ucs_status_t status) { ((conn *)k)->failure = status; }

// Makes a conn's endpoint, with the manager's error mode and callback, and adds the conn to the manager's.
static ucs_status_t create_endpoint(conn *k, ucp_ep_params_t params) {
	manager *m = k->manager;
	// Nothing tells a RAW client's error mode. Without the field, UCX takes the client's.
	bool takes_clients_mode = m->settings.bootstrap == RAW && params.conn_request && !m->settings.peer_errors;
	if (!takes_clients_mode)
		params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
	if (!m->settings.no_error_callback)
		params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLER;
	params.err_mode = m->settings.peer_errors ? UCP_ERR_HANDLING_MODE_PEER : UCP_ERR_HANDLING_MODE_NONE;
	params.err_handler = (ucp_err_handler_t){on_failure, k};
	ucs_status_t status = ucp_ep_create(m->worker, &params, &k->ep);
	if (status == UCS_OK) {
		k->older = m->conns;
		m->conns = k;
	}
	return status;
}

// Gives the parameters of an endpoint to a manager's worker address.
static ucp_ep_params_t to_address_of(manager *peer) {
	return (ucp_ep_params_t){
		.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
		.address = (ucp_address_t *)peer->address,
	};
}

static conn *new_conn(manager *m, manager *peer) {
	m->last_id++;
	conn *k = zeroed(sizeof *k);
	*k = (conn){.manager = m, .id = m->last_id, .peer = peer, .peer_opened = peer ? peer->opened : 0};
	m->hung_up[k->id % HANG_UP_SLOTS] = false;
	return k;
}

#if USES_LISTENER
// Before their first message, the two ends of a LISTENER's conn take turns on its stream, as the runner's
// handshake does. A positive move sends that many bytes, a negative move waits until that many have come
// in all, WIRE_UP waits until the endpoint can send, and 0 is the end.
enum { WIRE_UP = 1000 };

static const int client_moves[] = {WIRE_UP, 49, -49, 8, -50, 0};

static const int server_moves[] = {-49, WIRE_UP, 49, -57, 1, 0};

// With its NUL, the text has the 57 bytes that a client sends.
static const char greeting[] = "Each end sends the start of this text, in several pieces";

// Reports whether a conn's wire-up is over.
static bool wired_up(conn *k) {
	if (!k->wiring)
		k->wiring = post_flush(k);
	if (!k->wiring->ended)
		return false;
	k->failure = first_failure(k->failure, k->wiring->status);
	return true;
}

static void send_greeting(conn *k, size_t length) {
	request *r = new_request(k->manager, k, "a stream send");
	ucp_request_param_t param = param_for(r);
	started(r, ucp_stream_send_nbx(k->ep, greeting + k->said, length, &param));
	k->said += length;
}

// Checks the next bytes of the stream, and reports whether any had come.
static bool hear_greeting(conn *k) {
	size_t length;
	void *bytes = ucp_stream_recv_data_nb(k->ep, &length);
	if (!UCS_PTR_IS_PTR(bytes))
		return false;
	if (k->heard + length > sizeof greeting || memcmp(bytes, greeting + k->heard, length) != 0)
		k->failure = UCS_ERR_INVALID_PARAM;
	k->heard += length;
	ucp_stream_data_release(k->ep, bytes);
	return true;
}

// Works on the handshake's next move, and reports whether that got any further.
static bool make_move(conn *k) {
	int move = *k->moves;
	if (move == WIRE_UP) {
		if (!wired_up(k))
			return false;
	} else if (move > 0) {
		send_greeting(k, move);
	} else if (k->heard < (size_t)-move) {
		return hear_greeting(k);
	}
	k->moves++;
	if (*k->moves == 0)
		k->moves = NULL;
	return true;
}

static void on_arrival(ucp_conn_request_h arrival, void *arg) {
	manager *m = arg;
	if (m->arrived < MAX_ARRIVALS)
		m->arrivals[m->arrived++] = arrival;
	else
		ucp_listener_reject(m->listener, arrival);
}

// Gives the parameters of an endpoint to the client that has waited longest, and takes that client off the list.
static ucp_ep_params_t to_oldest_arrival(manager *m) {
	ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST, .conn_request = m->arrivals[0]};
	m->arrived--;
	memmove(m->arrivals, m->arrivals + 1, m->arrived * sizeof *m->arrivals);
	return params;
}

static struct sockaddr_in loopback(int port) {
	return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}
#endif

// Makes this side's end for a manager that is connecting, and reports whether there was such a manager.
static bool answer_call(manager *m) {
	if (m->settings.bootstrap == SOCKET && !m->call.ringing)
		return false;
	manager *caller = manager_by_offset(m->call.from);
	ucp_ep_params_t params = to_address_of(caller);
#if USES_LISTENER
	if (m->settings.bootstrap != SOCKET) {
		if (m->arrived == 0)
			return false;
		params = to_oldest_arrival(m);
	}
#endif
	conn *k = new_conn(m, m->settings.bootstrap == RAW ? NULL : caller);
	k->peer_id = m->call.id;
	k->unclaimed = true;
#if USES_LISTENER
	if (m->settings.bootstrap == LISTENER)
		k->moves = server_moves;
#endif
	m->call.status = create_endpoint(k, params);
	m->call.answer = k->id;
	// A RAW client may be another program, which does not ring.
	if (m->call.ringing) {
		m->call.ringing = false;
		wake(caller->thread);
	}
	return true;
}

#if USES_ACTIVE_MESSAGES
typedef const ucp_am_recv_param_t *am_param;

// Every message is kept until a receive takes it.
static ucs_status_t on_active(void *id, const void *head, size_t head_size, void *data, size_t size, am_param param) {
	struct active *message = zeroed(sizeof *message);
	message->data = data;
	message->length = size;
	message->id = (uintptr_t)id;
	message->rendezvous = param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV;
	TAILQ_INSERT_TAIL(&own->actives, message, link);
	own->unsorted = true;
	return UCS_INPROGRESS;
}

static void on_active_data(void *handle, ucs_status_t status, size_t length, void *r) { end_request(r, status); }

static void receive_active(request *r, struct active *message) {
	ucp_worker_h worker = r->manager->worker;
	r->awaits_active = false;
	r->length = message->length;
	// With a message that is too long, UCX would write past the buffer, or abort.
	if (message->length > r->count) {
		end_request(r, UCS_ERR_MESSAGE_TRUNCATED);
		ucp_am_data_release(worker, message->data);
		return;
	}
	ucp_request_param_t param = param_for(r);
	param.cb.recv_am = on_active_data;
	started(r, ucp_am_recv_data_nbx(worker, message->data, r->address, message->length, &param));
	// 1.13 leaves an eager message to be released.
	if (!message->rendezvous && UCP_API_MINOR == 13)
		ucp_am_data_release(worker, message->data);
}

// Gives the oldest message that has a receive to the oldest such receive, and reports whether there was a pair.
static bool match_active(manager *m) {
	if (!m->unsorted)
		return false;
	struct active *message;
	request *r;
	TAILQ_FOREACH(message, &m->actives, link)
		TAILQ_FOREACH(r, &m->pending, pending)
			if (r->awaits_active && r->tag == message->id) {
				TAILQ_REMOVE(&m->actives, message, link);
				receive_active(r, message);
				free(message);
				return true;
			}
	m->unsorted = false;
	return false;
}
#endif

// Makes one turn of progress, and reports whether there was anything to do.
static bool progress(manager *m) {
	if (!m->worker)
		return false;
	int work = 0;
	while (work < MAX_PROGRESS_CALLS && ucp_worker_progress(m->worker))
		work++;
#if USES_ACTIVE_MESSAGES
	while (match_active(m))
		work++;
#endif
#if USES_ONE_SIDED
	for (conn *k = m->conns; k; k = k->older)
		advance_backlog(k);
#endif
#if USES_LISTENER
	for (conn *k = m->conns; k; k = k->older)
		while (k->moves && !k->failure && !k->closed && make_move(k))
			work++;
#endif
	if (answer_call(m))
		work++;
	return work > 0;
}

static void work_or_nap(manager *m) {
	if (progress(m)) {
		m->nap = SHORTEST_NAP;
		return;
	}
	// A worker that cannot be armed has sends that wait for room at the peer. Nothing signals that, so look again soon.
	if (ucp_worker_arm(m->worker) == UCS_OK)
		doze(m->events, m->nap);
	else
		doze(-1, m->nap / 64);
	m->nap = m->nap < LONGEST_NAP ? 2 * m->nap : LONGEST_NAP;
}

// Has a manager work until the condition holds, or the clock has reached end.
#define UNTIL(m, condition, end) \
	for (double end_of_wait = (end); !(condition) && now() < end_of_wait;) \
		work_or_nap(m)

static void work_between_steps(void) {
	bool driven = own->driven && own->driven == shared->turn;
	if (own->worker && (!own->settings.manual_progress || driven))
		work_or_nap(own);
	else
		doze(-1, 60);
}

// Has a manager of any process work during this step.
static void drive(manager *m) {
	m->driven = step_number;
	wake(m->thread);
}

// Starts a step on a conn, with a turn of progress as in the runner, and gives the conn's manager.
static manager *enter(conn *k) {
	if (k->closed)
		fail(STALE, "the connection has been closed");
	progress(k->manager);
	return k->manager;
}

static int outcome_of_request(request *r) {
	if (!r->ended)
		return TIMEOUT;
	bool canceled_here = r->status == UCS_ERR_CANCELED && r->canceled;
	if (!r->conn || r->status == UCS_OK || canceled_here)
		return outcome_of(r->status);
	return outcome_on(r->conn, r->status);
}

// Fails the step unless the request has ended well.
static void fail_unless_well(request *r) {
	if (!r->ended)
		fail(TIMEOUT, "%s does not end%s", r->what, r->conn && r->conn->failure ? ", and the peer has gone" : "");
	if (r->status != UCS_OK)
		fail_with(outcome_of_request(r), r->what, r->status);
}

static void mark_seen(request *r) {
	if (r->is_open)
		TAILQ_REMOVE(&r->manager->open, r, open);
	r->is_open = false;
}

// Ends a receive that no message has matched.
static void cancel_receive(request *r) {
	if (!r->receives || r->ended)
		return;
	r->canceled = true;
	if (r->handle)
		ucp_request_cancel(r->manager->worker, r->handle);
#if USES_ACTIVE_MESSAGES
	else if (r->awaits_active)
		end_request(r, UCS_ERR_CANCELED);
#endif
}

#if USES_ONE_SIDED
// Destroys a conn's key of the region that was registered in that step, or for 0 all its keys.
static void destroy_keys(conn *k, long registered, bool even_in_use) {
	for (struct key *key = k->keys; key; key = key->next) {
		bool chosen = registered == 0 || key->registered == registered;
		if (key->handle && chosen && (key->transfers == 0 || even_in_use)) {
			ucp_rkey_destroy(key->handle);
			key->handle = NULL;
		}
	}
}
#endif

// Starts to close an endpoint. If that cannot be done now, the endpoint ends with its worker.
static void close_endpoint(conn *k, bool force) {
	k->closed = true;
	// To flush an endpoint that has failed would only print errors.
	if (force || k->failure)
		k->forced = true;
#if USES_ONE_SIDED
	// Force cancels the backlog. Otherwise it goes on.
	while (k->forced && k->backlog) {
		leave_backlog(k->backlog, first_failure(k->failure, UCS_ERR_CANCELED));
		k->backlog = k->backlog->later;
	}
	if (k->backlog)
		return;
#endif
	// UCX can force only with peer error handling.
	if (k->closing || (k->forced && !k->manager->settings.peer_errors))
		return;
#if USES_ONE_SIDED
	destroy_keys(k, 0, /* even_in_use */ false);
#endif
	k->closing = new_request(k->manager, k, "a close");
	k->closing->is_close = true;
	ucp_request_param_t param = param_for(k->closing);
	param.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
	param.flags = k->forced ? UCP_EP_CLOSE_FLAG_FORCE : 0;
	started(k->closing, ucp_ep_close_nbx(k->ep, &param));
}

// Tells the peer that this end is closed, cancels the conn's receives and closes its endpoint.
static void hang_up(conn *k, bool force) {
	manager *m = k->manager;
	k->closed = true;
	m->hung_up[k->id % HANG_UP_SLOTS] = true;
	bool transferring = false;
	request *r;
	TAILQ_FOREACH(r, &m->open, open)
		if (r->conn == k) {
			cancel_receive(r);
			if (!r->ended)
				transferring = true;
		}
	// An orderly close cannot be forced later, and 1.13 aborts if a transfer is left at the end.
	// So with SOCKET the transfer goes on until the manager ends, and otherwise it is dropped.
	if (transferring && !force && m->settings.peer_errors) {
		if (m->settings.bootstrap == SOCKET)
			return;
		force = true;
	}
	close_endpoint(k, force);
}

// Reports whether a close is in progress, or else whether any other request is.
static bool any_pending(manager *m, bool closes) {
	request *r;
	TAILQ_FOREACH(r, &m->pending, pending)
		if (r->is_close == closes)
			return true;
	return false;
}

// Gives UCX back all that the manager holds of it. 1.13 aborts if it has to drop a request that is still held.
static void give_back_all(manager *m) {
	request *r;
	TAILQ_FOREACH(r, &m->pending, pending)
		free_handle(r);
#if USES_ONE_SIDED
	for (conn *k = m->conns; k; k = k->older)
		destroy_keys(k, 0, /* even_in_use */ true);
#endif
#if USES_ACTIVE_MESSAGES
	struct active *message;
	TAILQ_FOREACH(message, &m->actives, link)
		ucp_am_data_release(m->worker, message->data);
#endif
#if USES_LISTENER
	while (m->arrived > 0) {
		m->arrived--;
		ucp_listener_reject(m->listener, m->arrivals[m->arrived]);
	}
	if (m->listener)
		ucp_listener_destroy(m->listener);
#endif
}

// Gives the conns grace seconds to close in order, and then destroys the worker. That ends every request.
static void destroy_worker(manager *m, double grace) {
	progress(m);
	request *r;
	TAILQ_FOREACH(r, &m->open, open)
		cancel_receive(r);
	// Only force ends a transfer in progress.
	bool force = grace == 0 || any_pending(m, /* closes */ false);
	for (conn *k = m->conns; k; k = k->older)
		close_endpoint(k, force);
	progress(m);
	UNTIL(m, !any_pending(m, /* closes */ true), now() + grace);
	give_back_all(m);
	ucp_worker_destroy(m->worker);
	m->worker = NULL;
	m->opened = 0;
	while (!TAILQ_EMPTY(&m->pending))
		end_request(TAILQ_FIRST(&m->pending), UCS_ERR_CANCELED);
}

// Gives the open manager of any process that has the port, or NULL.
static manager *manager_at(int port) {
	if (port == 0)
		return NULL;
	for (int t = 0; t < THREADS; t++) {
		if (!shared->owned[t])
			continue;
		manager *m = manager_by_offset(shared->owned[t]);
		if (m->opened && m->settings.port == port && !was_killed(m))
			return m;
	}
	return NULL;
}

// Starts UCX in this process. It chooses its transports by the features, so it gets only those that the case uses.
static void create_context(void) {
	ucp_params_t params = {
		.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED,
		.features = UCP_FEATURE_TAG | UCP_FEATURE_STREAM | UCP_FEATURE_WAKEUP,
		.mt_workers_shared = 1,
	};
#if USES_ONE_SIDED
	params.features |= UCP_FEATURE_RMA;
#endif
#if USES_ACTIVE_MESSAGES
	params.features |= UCP_FEATURE_AM;
#endif
	check(ucp_init(&params, NULL, &context), "ucp_init");
}

// Makes a manager's worker, and puts its address where other processes can read it.
static void create_worker(manager *m) {
	ucp_worker_params_t params = {
		.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE | UCP_WORKER_PARAM_FIELD_FLAGS |
			UCP_WORKER_PARAM_FIELD_CLIENT_ID,
		.thread_mode = UCS_THREAD_MODE_SINGLE,
		.flags = UCP_WORKER_FLAG_IGNORE_REQUEST_LEAK,
		.client_id = 1,
	};
	check(ucp_worker_create(context, &params, &m->worker), "ucp_worker_create");
	check(ucp_worker_get_efd(m->worker, &m->events), "ucp_worker_get_efd");
	ucp_address_t *address;
	size_t length;
	check(ucp_worker_get_address(m->worker, &address, &length), "ucp_worker_get_address");
	must(length <= sizeof m->address, "a worker's address is too long");
	memcpy(m->address, address, length);
	ucp_worker_release_address(m->worker, address);
}

#if USES_ACTIVE_MESSAGES
// UCX drops a message that has no handler, so every id gets one. Going downwards, UCX's table grows only once.
static void handle_every_id(manager *m) {
	TAILQ_INIT(&m->actives);
	for (intptr_t id = UINT16_MAX; id >= 0; id--) {
		ucp_am_handler_param_t param = {
			.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
				UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
			.id = id,
			.flags = UCP_AM_FLAG_WHOLE_MSG | UCP_AM_FLAG_PERSISTENT_DATA,
			.cb = on_active,
			.arg = (void *)id,
		};
		check(ucp_worker_set_am_recv_handler(m->worker, &param), "ucp_worker_set_am_recv_handler");
	}
}
#endif

#if USES_LISTENER
// Listens on loopback, and notes the port that UCX has bound.
static void create_listener(manager *m) {
	struct sockaddr_in at = loopback(m->settings.port);
	ucp_listener_params_t params = {
		.field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
		.sockaddr = {(struct sockaddr *)&at, sizeof at},
		.conn_handler = {on_arrival, m},
	};
	check(ucp_listener_create(m->worker, &params, &m->listener), "ucp_listener_create");
	ucp_listener_attr_t bound = {.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR};
	check(ucp_listener_query(m->listener, &bound), "ucp_listener_query");
	memcpy(&at, &bound.sockaddr, sizeof at);
	m->settings.port = ntohs(at.sin_port);
}
#endif

static void open_manager(manager *m, struct settings settings) {
	// With SOCKET the program opens no port, so the system would not notice a clash.
	if (settings.bootstrap == SOCKET && manager_at(settings.port))
		fail(BUSY, "port %d is taken", settings.port);
	if (!context)
		create_context();
	*m = (manager){.settings = settings, .thread = self, .opened = step_number, .nap = SHORTEST_NAP};
	TAILQ_INIT(&m->pending);
	TAILQ_INIT(&m->open);
	create_worker(m);
	// From now on the manager is this thread's, and works between the steps.
	shared->owned[self] = offset_of(m);
	own = m;
	background = work_between_steps;
#if USES_ACTIVE_MESSAGES
	handle_every_id(m);
#endif
#if USES_LISTENER
	if (settings.bootstrap != SOCKET)
		create_listener(m);
#endif
}

// Posts a flush, and waits for it until the step's time is up.
static request *flushed(conn *k) {
	request *r = post_flush(k);
	UNTIL(k->manager, r->ended, deadline);
	return r;
}

// Gives the working conn that a manager has to a peer, or NULL.
static conn *cached_conn(manager *m, manager *peer) {
	for (conn *k = m->conns; k; k = k->older)
		if (!k->closed && !k->fresh && !k->moves && k->peer_opened == peer->opened)
			return lost(k) ? NULL : k;
	return NULL;
}

// Asks a conn's peer to make its end, in answer_call.
static void ring(conn *k) {
	manager *peer = k->peer;
	peer->call.id = k->id;
	peer->call.from = offset_of(k->manager);
	peer->call.ringing = peer->opened > 0; // Another program would never answer: see connect_to_port.
	drive(peer);
}

#if USES_LISTENER
// Makes a conn's endpoint to its peer's listener.
static ucs_status_t dial_listener(conn *k) {
	struct sockaddr_in at = loopback(k->peer->settings.port);
	ucp_ep_params_t params = {
		.field_mask = UCP_EP_PARAM_FIELD_SOCK_ADDR | UCP_EP_PARAM_FIELD_FLAGS,
		.flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER,
		.sockaddr = {(struct sockaddr *)&at, sizeof at},
	};
	if (k->manager->settings.bootstrap == LISTENER) {
		k->moves = client_moves;
		params.flags |= UCP_EP_PARAMS_FLAGS_SEND_CLIENT_ID;
	}
	return create_endpoint(k, params);
}
#endif

// Connects a new conn to its peer. It gives UCS_INPROGRESS if the step's time is up first.
static ucs_status_t establish(conn *k) {
	manager *m = k->manager;
	manager *peer = k->peer;
	ucs_status_t status = UCS_OK;
	ring(k);
#if USES_LISTENER
	if (m->settings.bootstrap != SOCKET)
		status = dial_listener(k);
#endif
	// Wait for the peer's answer, and for the end of any handshake.
	UNTIL(m, status != UCS_OK || k->failure || (!peer->call.ringing && !k->moves), deadline);
	bool answered = !peer->call.ringing;
	peer->call.ringing = false;
	k->peer_id = peer->call.answer;
	status = first_failure(status, k->failure);
	if (status != UCS_OK)
		return status;
	if (!answered || k->moves)
		return UCS_INPROGRESS;
	// With SOCKET, this end is made only once the peer has made its own.
	if (m->settings.bootstrap == SOCKET) {
		status = peer->call.status;
		if (status == UCS_OK)
			status = create_endpoint(k, to_address_of(peer));
		if (status != UCS_OK)
			return status;
	}
	// UCX wires an endpoint up lazily, and would report an unreachable peer at some later step.
	request *r = flushed(k);
	return r->ended ? r->status : UCS_INPROGRESS;
}

// Gives the conn that a manager has to another manager, or makes a new conn.
static conn *connect_to(manager *m, manager *peer, bool fresh) {
	progress(m);
	conn *k = fresh ? NULL : cached_conn(m, peer);
	got.cached = k != NULL;
	if (k) {
		got.id = k->id;
		return k;
	}
	k = new_conn(m, peer);
	k->fresh = fresh;
	got.id = k->id;
	ucs_status_t status = establish(k);
	if (status == UCS_OK)
		return k;
	if (k->ep)
		hang_up(k, /* force */ true);
	if (status == UCS_INPROGRESS)
		fail(TIMEOUT, "the other manager does not answer");
	fail_with(UNREACHABLE, "no connection", status);
}

static conn *connect_to_port(manager *m, int port, bool fresh) {
	manager *peer = manager_at(port);
	// With RAW, another program may listen there. A made-up manager stands for it, with an opened below 0.
	if (!peer && m->settings.bootstrap == RAW) {
		peer = zeroed(sizeof *peer);
		*peer = (manager){.settings = {.bootstrap = RAW, .port = port}, .thread = self, .opened = -port};
	}
	if (!peer || peer->settings.bootstrap != m->settings.bootstrap)
		fail(UNREACHABLE, "no manager with this bootstrap listens on port %d", port);
	if (m->settings.bootstrap != RAW && peer->settings.peer_errors != m->settings.peer_errors)
		fail(INVALID, "the two managers do not agree on error_mode");
	return connect_to(m, peer, fresh);
}

// Gives a request its data. The buffers are busy until the request ends.
static void attach_data(request *r, struct data d) {
	size_t parts = 0;
	while (d.buffers && d.buffers[parts])
		parts++;
	if (parts == 0) {
		r->value = d.value;
		r->address = &r->value;
		r->length = sizeof r->value;
		r->count = sizeof r->value;
		return;
	}
	ucp_dt_iov_t *iov = zeroed(parts * sizeof *iov);
	r->buffers = zeroed((parts + 1) * sizeof *r->buffers);
	for (size_t i = 0; i < parts; i++) {
		buffer *b = d.buffers[i];
		r->buffers[i] = b;
		iov[i] = (ucp_dt_iov_t){b->bytes, b->size};
		r->length += b->size;
		b->whole->users++;
	}
	r->address = d.iov ? (void *)iov : iov[0].buffer;
	r->count = d.iov ? parts : r->length;
}

// Makes a request for a step, and sets the parameters with which to post it.
static request *open_request(manager *m, conn *k, const char *what, struct data d, ucp_request_param_t *param) {
	request *r = new_request(m, k, what);
	attach_data(r, d);
	*param = param_for(r);
	if (d.iov) {
		param->op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
		param->datatype = ucp_dt_make_iov();
	}
	r->is_open = true;
	TAILQ_INSERT_TAIL(&m->open, r, open);
	return r;
}

// Gives the scenario's part of a tag.
static uint64_t user_part(manager *m, uint64_t tag) { return m->settings.bootstrap == RAW ? tag : (uint32_t)tag; }

// Gives a tag, or a mask, with a conn's id in its high half.
static uint64_t with_id(manager *m, uint64_t id, uint64_t tag) {
	return m->settings.bootstrap == RAW ? tag : id << 32 | tag;
}

static request *tag_send(conn *k, uint64_t tag, struct data d, bool synchronous) {
	manager *m = enter(k);
	ucp_request_param_t param;
	request *r = open_request(m, k, "a send", d, &param);
	r->tag = tag;
	if (refused(r))
		return r;
	uint64_t wire_tag = with_id(m, k->peer_id, tag);
	if (synchronous)
		return started(r, ucp_tag_send_sync_nbx(k->ep, r->address, r->count, wire_tag, &param));
	return started(r, ucp_tag_send_nbx(k->ep, r->address, r->count, wire_tag, &param));
}

static void on_receive(void *handle, ucs_status_t status, const ucp_tag_recv_info_t *info, void *arg) {
	request *r = arg;
	if (status == UCS_OK) {
		r->tag = user_part(r->manager, info->sender_tag);
		r->length = info->length;
	}
	end_request(r, status);
}

static request *post_receive(request *r, uint64_t tag, uint64_t mask, ucp_request_param_t param) {
	r->receives = true;
	param.cb.recv = on_receive;
	// Before 1.16, a receive that ends at once tells neither length nor tag.
	param.op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
	return started(r, ucp_tag_recv_nbx(r->manager->worker, r->address, r->count, tag, mask, &param));
}

static request *tag_receive(conn *k, uint64_t tag, uint64_t mask, struct data d) {
	manager *m = enter(k);
	ucp_request_param_t param;
	request *r = open_request(m, k, "a receive", d, &param);
	return post_receive(r, with_id(m, k->id, tag), with_id(m, UINT32_MAX, mask), param);
}

static request *am_send(conn *k, unsigned id, struct data d) {
	manager *m = enter(k);
	ucp_request_param_t param;
	request *r = open_request(m, k, "an active send", d, &param);
	r->tag = id;
	if (refused(r))
		return r;
	return started(r, ucp_am_send_nbx(k->ep, id, NULL, 0, r->address, r->count, &param));
}

// UCX learns of an active receive only when its message has come: see match_active.
static request *am_receive(manager *m, unsigned id, struct data d) {
	progress(m);
	ucp_request_param_t param;
	request *r = open_request(m, NULL, "an active receive", d, &param);
	r->tag = id;
	r->receives = true;
	r->awaits_active = true;
	m->unsorted = true;
	match_active(m);
	return r;
}

// Makes a request's result, or its failure, that of the step.
static void see_end(request *r) {
	if (r->ended)
		mark_seen(r);
	fail_unless_well(r);
	got.length = r->length;
	got.tag = r->tag;
	got.value = r->value;
}

static void wait_for_request(request *r) {
	UNTIL(r->manager, r->ended, deadline);
	see_end(r);
}

// Waits for a request in the step that has posted it. A receive that is not matched in time is cancelled.
static void complete(request *r) {
	UNTIL(r->manager, r->ended, deadline);
	if (!r->ended) {
		r->excused = true;
		cancel_receive(r);
		if (r->ended && r->status == UCS_ERR_CANCELED) {
			mark_seen(r);
			fail(TIMEOUT, "%s does not end", r->what);
		}
	}
	see_end(r);
}

// Waits for a conn's open requests, and fails as the oldest that fails. A request that fails otherwise stays open.
static void wait_for_conn(conn *k) {
	manager *m = enter(k);
	request *first = NULL;
	request *next;
	for (request *r = TAILQ_FIRST(&m->open); r; r = next) {
		next = TAILQ_NEXT(r, open);
		if (r->conn != k)
			continue;
		UNTIL(m, r->ended, deadline);
		int outcome = outcome_of_request(r);
		if (outcome == OK || (outcome == CANCELED && r->excused)) {
			mark_seen(r);
			continue;
		}
		if (!first)
			first = r;
		if (r->ended && outcome == outcome_of_request(first))
			mark_seen(r);
	}
	if (first)
		fail_unless_well(first);
}

static void test_request(request *r) {
	progress(r->manager);
	got.done = r->ended;
}

static void cancel_request(request *r) {
	r->excused = true;
	if (r->receives && !r->ended)
		progress(r->manager);
	cancel_receive(r);
}

// Looks for a message that matches, and leaves it unreceived. With waits, it looks until the step's time is up.
static bool find_message(manager *m, uint64_t tag, uint64_t mask, bool waits, ucp_tag_recv_info_t *info) {
	while (!ucp_tag_probe_nb(m->worker, tag, mask, 0, info)) {
		if (!waits || now() >= deadline)
			return false;
		work_or_nap(m);
	}
	return true;
}

static void probe(conn *k, uint64_t tag, uint64_t mask, bool waits) {
	manager *m = enter(k);
	ucp_tag_recv_info_t info = {0};
	got.found = find_message(m, with_id(m, k->id, tag), with_id(m, UINT32_MAX, mask), waits, &info);
	if (waits && !got.found)
		fail(TIMEOUT, "no such message comes");
	got.length = info.length;
	got.tag = user_part(m, info.sender_tag);
}

// Makes a conn the result of the step.
static conn *claim(conn *k) {
	k->unclaimed = false;
	got.id = k->id;
	return k;
}

// Waits for the oldest conn that a RAW manager has not given yet.
static conn *next_peer(manager *m) {
	conn *oldest = NULL;
	while (!oldest) {
		for (conn *k = m->conns; k; k = k->older)
			if (k->unclaimed)
				oldest = k;
		if (!oldest && now() > deadline)
			fail(TIMEOUT, "no peer connects");
		work_or_nap(m);
	}
	return claim(oldest);
}

// Gives the open conn on which a message with that tag has come, or NULL.
static conn *sender_of(manager *m, uint64_t wire_tag) {
	conn *sender = NULL;
	for (conn *k = m->conns; k; k = k->older) {
		bool may_be_sender = m->settings.bootstrap == RAW || k->id == wire_tag >> 32;
		if (k->closed || !may_be_sender)
			continue;
		if (sender)
			fail(INVALID, "UCX does not say which peer sent the message");
		sender = k;
	}
	return sender;
}

// Receives from any peer, and gives its conn. Messages on closed conns are dropped.
static conn *accept_message(manager *m, uint64_t tag, uint64_t mask, struct data d) {
	progress(m);
	for (;;) {
		ucp_tag_recv_info_t info;
		if (!find_message(m, tag, mask, /* waits */ true, &info))
			fail(TIMEOUT, "no such message comes from any peer");
		conn *sender = sender_of(m, info.sender_tag);
		if (sender) {
			complete(tag_receive(sender, tag, mask, d));
			return claim(sender);
		}
		// A receive with no room drops the message.
		request *r = new_request(m, NULL, "a receive");
		post_receive(r, info.sender_tag, UINT64_MAX, param_for(r));
	}
}

static void flush_conn(conn *k) {
	enter(k);
	fail_unless_well(flushed(k));
}

// The runner reads the transports from what UCX prints here, so the program makes the same call.
static void describe_conn(conn *k) {
	enter(k);
	FILE *nowhere = fopen("/dev/null", "w");
	must(nowhere, "/dev/null");
	ucp_ep_print_info(k->ep, nowhere);
	fclose(nowhere);
	got.failed = k->failure != UCS_OK;
}

// Works until UCX has nothing to do. The bound is for a stream that never ends.
static void progress_fully(manager *m) {
	for (int turns = 0; turns < 1024; turns++)
		if (!progress(m))
			return;
}

// Excuses the open requests of a conn, or for NULL those of the whole manager.
static void excuse(manager *m, conn *k) {
	request *r;
	TAILQ_FOREACH(r, &m->open, open)
		if (!k || r->conn == k) {
			r->excused = true;
			if (!r->ended)
				r->canceled = true;
		}
}

// A peer that has gone is no reason not to close.
static void flush_before_close(conn *k) {
	request *r = flushed(k);
	if (outcome_of_request(r) != PEER_LOST)
		fail_unless_well(r);
}

static void close_conn(conn *k, bool force) {
	manager *m = enter(k);
	if (force)
		excuse(m, k);
	else
		flush_before_close(k);
	hang_up(k, force);
	double end = now() + CLOSE_GRACE;
	UNTIL(m, !k->closing || k->closing->ended, end);
	if (!force)
		return;
	// On 1.13 the requests end a moment after the endpoint, and the next step may free their buffers.
	request *r;
	TAILQ_FOREACH(r, &m->open, open)
		if (r->conn == k)
			UNTIL(m, r->ended, end);
}

static void close_manager(manager *m, bool force) {
	progress(m);
	if (force) {
		excuse(m, NULL);
		destroy_worker(m, 0);
		return;
	}
	for (conn *k = m->conns; k; k = k->older)
		if (!k->closed && !k->moves)
			flush_before_close(k);
	destroy_worker(m, CLOSE_GRACE);
}

// Waits for the requests whose end no step has seen or excused. A failure is that of the step that posted the request.
static void settle(manager *m) {
	request *r;
	TAILQ_FOREACH(r, &m->open, open)
		if (!r->excused) {
			blame(&r->made);
			UNTIL(m, r->ended, deadline);
			fail_unless_well(r);
		}
}

// Ends a manager with its case, whether or not a step has closed it.
static void release_manager(manager *m) {
	for (conn *k = m->conns; k; k = k->older)
		if (!k->closed) {
			progress(m);
			hang_up(k, /* force */ false);
		}
	if (m->worker)
		destroy_worker(m, CLOSE_GRACE);
}

static void register_buffer(region *target, manager *m, buffer *b) {
	*target = (region){
		.manager = m,
		.offset_of_manager = offset_of(m),
		.thread = self,
		.registered = step_number,
		.buffer = b,
		.address = (uintptr_t)b->bytes,
	};
	ucp_mem_map_params_t params = {
		.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH | UCP_MEM_MAP_PARAM_FIELD_FLAGS,
		.address = b->bytes,
		.length = b->size,
	};
	// An empty buffer may have no byte to register, so UCX allocates one.
	if (b->size == 0) {
		params.address = NULL;
		params.length = 1;
		params.flags = UCP_MEM_MAP_ALLOCATE;
	}
	check(ucp_mem_map(context, &params, &target->memory), "ucp_mem_map");
	b->whole->users++;
	// The key goes where other processes can read it.
	void *packed;
	size_t length;
	check(ucp_rkey_pack(context, target->memory, &packed, &length), "ucp_rkey_pack");
	must(length <= sizeof target->packed, "a key is too long");
	memcpy(target->packed, packed, length);
	ucp_rkey_buffer_release(packed);
}

static void deregister(region *target) {
	ucp_mem_h memory = target->memory;
	if (!memory)
		return;
	target->memory = NULL;
	target->buffer->whole->users--;
	// Peers that could not flush may have puts waiting here.
	progress_fully(target->manager);
	check(ucp_mem_unmap(context, memory), "ucp_mem_unmap");
}

// Gives the region's key that a conn has unpacked, or NULL.
static struct key *key_on(conn *k, region *target) {
	for (struct key *key = k->keys; key; key = key->next)
		if (key->registered == target->registered && key->handle)
			return key;
	return NULL;
}

static struct key *unpack_key(conn *k, region *target) {
	struct key *key = zeroed(sizeof *key);
	ucs_status_t status = k->failure;
	if (status == UCS_OK)
		status = ucp_ep_rkey_unpack(k->ep, target->packed, &key->handle);
	if (status != UCS_OK)
		fail_with(outcome_on(k, status), "ucp_ep_rkey_unpack", status);
	key->registered = target->registered;
	key->next = k->keys;
	k->keys = key;
	return key;
}

#define PIECES(...) \
	((struct transfer){ \
		.list = (struct piece[]){__VA_ARGS__}, \
		.count = sizeof((struct piece[]){__VA_ARGS__}) / sizeof(struct piece), \
	})

#define STRIDE(pieces, size, local, remote) ((struct transfer){.count = pieces, .stride = {local, remote, size}})

static struct piece piece_of(const struct transfer *t, size_t i) {
	if (t->list)
		return t->list[i];
	return (struct piece){i * t->stride.local, i * t->stride.remote, t->stride.size};
}

// Gives a request for one piece of a transfer.
static request *new_part(request *whole) {
	conn *k = whole->conn;
	request *part = k->spare_parts ? k->spare_parts : zeroed(sizeof *part);
	k->spare_parts = part->later;
	*part = (request){.what = whole->what, .made = whole->made, .manager = k->manager, .conn = k, .whole = whole};
	TAILQ_INSERT_TAIL(&k->manager->pending, part, pending);
	whole->unfinished++;
	k->in_flight++;
	return part;
}

static void post_piece(request *whole, struct piece p) {
	request *part = new_part(whole);
	ucp_request_param_t param = param_for(part);
	if (whole->transfer->count > 1)
		param.op_attr_mask |= UCP_OP_ATTR_FLAG_MULTI_SEND;
	char *local = (char *)whole->address + p.local;
	uint64_t remote = whole->transfer->remote + p.remote;
	if (whole->transfer->gets)
		started(part, ucp_get_nbx(whole->conn->ep, local, p.size, remote, whole->key->handle, &param));
	else
		started(part, ucp_put_nbx(whole->conn->ep, local, p.size, remote, whole->key->handle, &param));
}

// Posts the pieces that the conn has room for, and reports whether there is nothing more to post.
static bool post_pieces(request *r) {
	struct transfer *t = r->transfer;
	conn *k = r->conn;
	while (t->posted < t->count && r->status == UCS_OK && !k->failure) {
		if (k->in_flight == MAX_IN_FLIGHT)
			return false;
		struct piece p = piece_of(t, t->posted);
		if (p.size > 0)
			post_piece(r, p);
		t->posted++;
	}
	leave_backlog(r, t->posted < t->count ? k->failure : UCS_OK);
	return true;
}

// Copies a step's pieces, since the request may outlast the step's own list.
static struct transfer *copy_pieces(struct transfer pieces) {
	struct transfer *t = zeroed(sizeof *t);
	*t = pieces;
	if (pieces.list) {
		t->list = zeroed(pieces.count * sizeof *t->list);
		memcpy(t->list, pieces.list, pieces.count * sizeof *t->list);
	}
	return t;
}

// Posts a put or a get for each piece.
static request *post_transfer(bool gets, conn *k, buffer *local, region *target, struct transfer pieces) {
	manager *m = enter(k);
	if (k->peer != manager_by_offset(target->offset_of_manager))
		fail(INVALID, "the connection does not lead to the manager that the region is registered with");
	struct key *key = key_on(k, target);
	if (!key)
		key = unpack_key(k, target);
	ucp_request_param_t param;
	request *r = open_request(m, k, gets ? "a get" : "a put", BUFFER(local), &param);
	if (refused(r))
		return r;
	r->key = key;
	key->transfers++;
	r->transfer = copy_pieces(pieces);
	r->transfer->gets = gets;
	r->transfer->remote = target->address;
	// The length is that of the pieces, and not of the whole buffer.
	r->length = 0;
	for (size_t i = 0; i < pieces.count; i++)
		r->length += piece_of(&pieces, i).size;
	return enqueue(r, post_pieces);
}

#define PUT(...) post_transfer(/* gets */ false, __VA_ARGS__)

#define GET(...) post_transfer(/* gets */ true, __VA_ARGS__)

// Extends a fence to the pieces that were in the backlog when it was asked for.
static bool fence_again(request *r) {
	if (!r->conn->failure)
		check(ucp_worker_fence(r->manager->worker), "ucp_worker_fence");
	leave_backlog(r, UCS_OK);
	return true;
}

static void fence(manager *m) {
	progress(m);
	for (conn *k = m->conns; k; k = k->older)
		if (k->backlog)
			enqueue(new_request(m, k, "a fence"), fence_again);
	check(ucp_worker_fence(m->worker), "ucp_worker_fence");
}

// Waits until a manager's puts and gets have left a region alone.
static void drain(manager *m, region *target) {
	bool target_is_stopped = shared->stopped[threads[target->thread].process];
	if (!target->memory || !m->worker || target_is_stopped)
		return;
	// Even a manual manager must answer the flushes.
	drive(manager_by_offset(target->offset_of_manager));
	for (conn *k = m->conns; k; k = k->older) {
		struct key *key = key_on(k, target);
		if (!key || lost(k))
			continue;
		UNTIL(m, key->transfers == 0, deadline);
		if (!flushed(k)->ended)
			fail(TIMEOUT, "puts are not delivered before their region ends");
		destroy_keys(k, target->registered, /* even_in_use */ false);
	}
}
