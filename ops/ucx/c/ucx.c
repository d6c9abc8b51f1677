#include <arpa/inet.h>
#include <sys/queue.h>
#include <ucp/api/ucp.h>

// ---- UCX ----
// A manager is a worker, on a thread of its own. A conn is an endpoint. Since tags match per
// worker, the high half of a tag is the receiver's number for the conn, except with RAW.

typedef struct manager manager;
typedef struct conn conn;
typedef struct request request;

struct settings {
	enum { SOCKET, LISTENER, RAW } bootstrap;
	bool peer_errors, no_error_callback, manual_progress;
	int port;
};

// What a message is sent from or received into. With no buffer, it is 8 bytes.
struct data {
	uint64_t value;
	buffer **buffers; // up to a NULL
	bool iov;
};

#define VALUE(n) ((struct data){n, NULL, false})

#define BUFFER(b) ((struct data){0, (buffer *[]){b, NULL}, false})

#define IOV(...) ((struct data){0, (buffer *[]){__VA_ARGS__, NULL}, true})

struct request {
	const char *what;
	struct step made;
	manager *m;
	conn *k;
	void *handle;
	ucs_status_t status;
	bool ended, receives, canceled, excused, is_open, is_close;
	uint64_t tag, length, value;
	buffer **buffers;
	void *address; // as UCX takes it
	size_t count;
	TAILQ_ENTRY(request) pending, open;
#if USES_ACTIVE_MESSAGES
	bool awaits_active;
#endif
#if USES_ONE_SIDED
	request *whole;
	int unfinished;
	struct key *key;
	struct transfer *transfer;
	bool (*post)(request *); // reports whether the request is done with the backlog
	request *later;          // the next in the backlog, or among the spare parts
#endif
};

struct conn {
	manager *m, *peer;
	long peer_opened;
	uint32_t id, peer_id;
	ucp_ep_h ep;
	ucs_status_t failure;
	bool fresh, unclaimed, closed, forced;
	request *closing;
	const int *moves; // what is left of its handshake
#if USES_LISTENER
	request *wiring;
	size_t said, heard;
#endif
#if USES_ONE_SIDED
	struct key *keys;
	request *backlog, *spare_parts;
	int in_flight;
#endif
	conn *older;
};

#if USES_ACTIVE_MESSAGES
struct active {
	void *data;
	size_t length;
	unsigned id;
	bool rendezvous;
	TAILQ_ENTRY(active) link;
};
#endif

struct manager {
	// Other processes use these.
	struct settings settings;
	int thread;
	_Atomic long opened, driven; // step numbers; even a manual manager works during the second
	char address[16384];
	_Atomic bool hung_up[4096];
	struct {
		_Atomic bool ringing;
		ptrdiff_t from;
		uint32_t id, answer;
		ucs_status_t status;
	} call;
	// These are its own.
	ucp_worker_h worker;
	int events;
	double nap;
	uint32_t last_id;
	conn *conns;
	TAILQ_HEAD(, request) pending, open; // those in progress, and those whose end no step has seen
#if USES_LISTENER
	ucp_listener_h listener;
	ucp_conn_request_h arrivals[64];
	int arrived;
#endif
#if USES_ACTIVE_MESSAGES
	TAILQ_HEAD(, active) actives;
	bool unsorted;
#endif
};

#if USES_ONE_SIDED
typedef struct {
	manager *m;
	int thread;
	ptrdiff_t offset_of_manager;
	long registered;
	buffer *b;
	ucp_mem_h memory;
	uint64_t address;
	char packed[4096];
} region;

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

// The result of the last call.
static _Thread_local struct { uint64_t length, tag, value, id; bool found, done, failed, cached; } got;

static ucp_context_h context;

static _Thread_local manager *own;

static int outcome_of(ucs_status_t status) {
	switch (status) {
	case UCS_OK: return OK;
	case UCS_ERR_NO_MEMORY: case UCS_ERR_SHMEM_SEGMENT: return NO_MEMORY;
	case UCS_ERR_UNREACHABLE: case UCS_ERR_REJECTED: return UNREACHABLE;
	case UCS_ERR_NOT_IMPLEMENTED: case UCS_ERR_UNSUPPORTED: case UCS_ERR_NO_DEVICE: return UNSUPPORTED;
	case UCS_ERR_MESSAGE_TRUNCATED: return TRUNCATED;
	case UCS_ERR_BUSY: return BUSY;
	case UCS_ERR_CANCELED: return CANCELED;
	case UCS_ERR_CONNECTION_RESET: case UCS_ERR_NOT_CONNECTED: case UCS_ERR_TIMED_OUT: return PEER_LOST;
	default: return status <= UCS_ERR_FIRST_LINK_FAILURE && status >= UCS_ERR_LAST_ENDPOINT_FAILURE ? PEER_LOST : INVALID;
	}
}

static _Noreturn void fail_with(int outcome, const char *what, ucs_status_t status) {
	fail(outcome, "%s: UCS status %d: %s", what, status, ucs_status_string(status));
}

static void check(ucs_status_t status, const char *what) {
	if (status != UCS_OK)
		fail_with(outcome_of(status), what, status);
}

// Of an endpoint made from an address, UCX may never say that the peer has gone.
static bool lost(conn *k) {
	manager *peer = k->peer;
	return k->failure || (k->m->settings.bootstrap == SOCKET && !k->closed && (peer->opened != k->peer_opened ||
		peer->hung_up[k->peer_id % 4096] || shared->killed[threads[peer->thread].process]));
}

// UCX has many words for what becomes of work on a conn whose peer has gone.
static int outcome_on(conn *k, ucs_status_t status) {
	int outcome = outcome_of(status);
	bool detached = status == UCS_ERR_SHMEM_SEGMENT && k->m->settings.bootstrap != SOCKET;
	return outcome == UNREACHABLE || detached || (outcome & (CANCELED | INVALID | NO_MEMORY) && lost(k)) ? PEER_LOST : outcome;
}

static request *new_request(manager *m, conn *k, const char *what) {
	request *r = zeroed(sizeof *r);
	*r = (request){.what = what, .made = current, .m = m, .k = k};
	TAILQ_INSERT_TAIL(&m->pending, r, pending);
	return r;
}

static void end_request(request *r, ucs_status_t status) {
	TAILQ_REMOVE(&r->m->pending, r, pending);
	if (r->handle)
		ucp_request_free(r->handle);
	r->handle = NULL;
	r->status = status;
	r->ended = true;
	for (buffer **b = r->buffers; b && *b; b++)
		(*b)->whole->users--;
#if USES_ONE_SIDED
	if (r->key)
		r->key->transfers--;
	if (r->whole) {
		r->k->in_flight--;
		r->later = r->k->spare_parts;
		r->k->spare_parts = r;
	}
	if (r->whole && !r->whole->ended) {
		r->whole->status = r->whole->status ? r->whole->status : status;
		if (--r->whole->unfinished == 0)
			end_request(r->whole, r->whole->status);
	}
#endif
}

static void on_end(void *handle, ucs_status_t status, void *r) { end_request(r, status); }

static ucp_request_param_t param_for(request *r) {
	return (ucp_request_param_t){.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA, .cb.send = on_end, .user_data = r};
}

// Takes the result of a call that posts a request.
static request *started(request *r, ucs_status_ptr_t result) {
	if (UCS_PTR_IS_PTR(result))
		r->ended ? ucp_request_free(result) : (void)(r->handle = result);
	else if (!r->ended)
		end_request(r, UCS_PTR_STATUS(result));
	return r;
}

// Ends a request at once if its endpoint is of no use. A send there can spin for ever.
static bool refused(request *r) {
	if (r->k->closing || r->k->failure)
		end_request(r, r->k->closing ? UCS_ERR_CANCELED : r->k->failure);
	return r->ended;
}

#if USES_ONE_SIDED
// Posts the requests that wait for room among a conn's puts and gets in flight, oldest first.
static void advance_backlog(conn *k) {
	while (k->backlog && k->backlog->post(k->backlog))
		k->backlog = k->backlog->later;
}

static request *enqueue(request *r, bool (*post)(request *)) {
	request **end = &r->k->backlog;
	while (*end)
		end = &(*end)->later;
	*end = r;
	r->post = post;
	r->unfinished = 1; // Its place here counts too, so that it cannot end before its last piece has started.
	advance_backlog(r->k);
	return r;
}

// Takes note that a request has nothing more to post. It ends with its last piece.
static void leave_backlog(request *r, ucs_status_t status) {
	r->status = r->status ? r->status : status;
	if (--r->unfinished == 0)
		end_request(r, r->status);
}
#endif

static bool start_flush(request *r) {
	ucp_request_param_t param = param_for(r);
	if (!refused(r))
		started(r, ucp_ep_flush_nbx(r->k->ep, &param));
	return true;
}

static request *post_flush(conn *k) {
	request *r = new_request(k->m, k, "a flush");
#if USES_ONE_SIDED
	if (k->backlog)
		return enqueue(r, start_flush);
#endif
	start_flush(r);
	return r;
}

static void on_failure(void *k, ucp_ep_h ep, ucs_status_t status) { ((conn *)k)->failure = status; }

static ucs_status_t create_endpoint(conn *k, ucp_ep_params_t params) {
	manager *m = k->m;
	// A raw client's error mode is taken over, unless this side insists.
	if (m->settings.bootstrap != RAW || !params.conn_request || m->settings.peer_errors)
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

static conn *new_conn(manager *m, manager *peer) {
	conn *k = zeroed(sizeof *k);
	*k = (conn){.m = m, .id = ++m->last_id, .peer = peer, .peer_opened = peer ? peer->opened : 0};
	m->hung_up[k->id % 4096] = false;
	return k;
}

#if USES_LISTENER
// Before their first message, the two ends of a LISTENER's conn take turns on its stream.
// A move sends so many bytes, or if negative waits until so many have come in all.
enum { WIRE_UP = 1000 };

static const int client_moves[] = {WIRE_UP, 49, -49, 8, -50, 0};

static const int server_moves[] = {-49, WIRE_UP, 49, -57, 1, 0};

static bool make_move(conn *k) {
	static const char greeting[57] = "Each end sends the start of this text, in a few pieces.";
	int move = *k->moves;
	size_t length;
	if (move == WIRE_UP) {
		if (!k->wiring)
			k->wiring = post_flush(k);
		if (!k->wiring->ended)
			return false;
		k->failure = k->failure ? k->failure : k->wiring->status;
	} else if (move > 0) {
		request *r = new_request(k->m, k, "a stream send");
		ucp_request_param_t param = param_for(r);
		started(r, ucp_stream_send_nbx(k->ep, greeting + k->said, move, &param));
		k->said += move;
	} else if (k->heard < (size_t)-move) {
		void *bytes = ucp_stream_recv_data_nb(k->ep, &length);
		if (!UCS_PTR_IS_PTR(bytes))
			return false;
		if (k->heard + length > sizeof greeting || memcmp(bytes, greeting + k->heard, length) != 0)
			k->failure = UCS_ERR_INVALID_PARAM;
		k->heard += length;
		ucp_stream_data_release(k->ep, bytes);
		return true;
	}
	k->moves = k->moves[1] ? k->moves + 1 : NULL;
	return true;
}

static void on_arrival(ucp_conn_request_h arrival, void *arg) {
	manager *m = arg;
	m->arrived < 64 ? (void)(m->arrivals[m->arrived++] = arrival) : (void)ucp_listener_reject(m->listener, arrival);
}

static struct sockaddr_in loopback(int port) {
	return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}
#endif

// Makes this side's end for a manager that calls.
static bool answer_call(manager *m) {
	manager *caller = (manager *)((char *)shared + m->call.from);
	ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = (ucp_address_t *)caller->address};
	if (m->settings.bootstrap == SOCKET && !m->call.ringing)
		return false;
#if USES_LISTENER
	if (m->settings.bootstrap != SOCKET) {
		if (!m->arrived)
			return false;
		params = (ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST, .conn_request = m->arrivals[0]};
		memmove(m->arrivals, m->arrivals + 1, --m->arrived * sizeof *m->arrivals);
	}
#endif
	conn *k = new_conn(m, m->settings.bootstrap == RAW ? NULL : caller);
	k->peer_id = m->call.id;
	k->unclaimed = true;
#if USES_LISTENER
	k->moves = m->settings.bootstrap == LISTENER ? server_moves : NULL;
#endif
	m->call.status = create_endpoint(k, params);
	m->call.answer = k->id;
	if (m->call.ringing) {
		m->call.ringing = false;
		wake(caller->thread);
	}
	return true;
}

#if USES_ACTIVE_MESSAGES
// Every message is kept until a receive takes it.
static ucs_status_t on_active(void *id, const void *header, size_t header_length, void *data, size_t length, const ucp_am_recv_param_t *param) {
	struct active *a = zeroed(sizeof *a);
	*a = (struct active){.data = data, .length = length, .id = (uintptr_t)id, .rendezvous = param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV};
	TAILQ_INSERT_TAIL(&own->actives, a, link);
	own->unsorted = true;
	return UCS_INPROGRESS;
}

static void on_active_data(void *handle, ucs_status_t status, size_t length, void *r) { end_request(r, status); }

static void receive_active(request *r, struct active *a) {
	ucp_request_param_t param = param_for(r);
	param.cb.recv_am = on_active_data;
	r->awaits_active = false;
	r->length = a->length;
	if (a->length > r->count)
		end_request(r, UCS_ERR_MESSAGE_TRUNCATED);
	else
		started(r, ucp_am_recv_data_nbx(r->m->worker, a->data, r->address, a->length, &param));
	// 1.13 leaves an eager message to be released.
	if (a->length > r->count || (!a->rendezvous && UCP_API_MINOR == 13))
		ucp_am_data_release(r->m->worker, a->data);
}

static bool match_active(manager *m) {
	struct active *a;
	request *r;
	if (!m->unsorted)
		return false;
	TAILQ_FOREACH(a, &m->actives, link)
		TAILQ_FOREACH(r, &m->pending, pending)
			if (r->awaits_active && r->tag == a->id) {
				TAILQ_REMOVE(&m->actives, a, link);
				receive_active(r, a);
				free(a);
				return true;
			}
	return m->unsorted = false;
}
#endif

// Reports whether there was anything to do.
static bool progress(manager *m) {
	if (!m->worker)
		return false;
	int work = 0;
	while (work < 64 && ucp_worker_progress(m->worker))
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
	return answer_call(m) || work > 0;
}

// An idle worker sleeps on its descriptor, for 1 to 64 ms.
static void work_or_nap(manager *m) {
	if (progress(m)) {
		m->nap = 0.001;
		return;
	}
	bool armed = ucp_worker_arm(m->worker) == UCS_OK;
	doze(armed ? m->events : -1, armed ? m->nap : m->nap / 64);
	m->nap = m->nap < 0.064 ? 2 * m->nap : 0.064;
}

#define UNTIL(m, condition, end) \
	for (double end_of_wait = (end); !(condition) && now() < end_of_wait;) \
		work_or_nap(m)

static void work_between_steps(void) {
	if (own->worker && (!own->settings.manual_progress || (own->driven && own->driven == shared->turn)))
		work_or_nap(own);
	else
		doze(-1, 60);
}

// Has a manager of any process work during this step.
static void drive(manager *m) {
	m->driven = step_number;
	wake(m->thread);
}

// Each call on a conn follows a turn of progress.
static manager *enter(conn *k) {
	if (k->closed)
		fail(STALE, "the connection has been closed");
	progress(k->m);
	return k->m;
}

static int outcome_of_request(request *r) {
	if (!r->ended)
		return TIMEOUT;
	bool plain = !r->k || r->status == UCS_OK || (r->status == UCS_ERR_CANCELED && r->canceled);
	return plain ? outcome_of(r->status) : outcome_on(r->k, r->status);
}

static void fail_unless_well(request *r) {
	if (!r->ended)
		fail(TIMEOUT, "%s does not end%s", r->what, r->k && r->k->failure ? ", and the peer has gone" : "");
	if (r->status != UCS_OK)
		fail_with(outcome_of_request(r), r->what, r->status);
}

static void mark_seen(request *r) {
	if (r->is_open)
		TAILQ_REMOVE(&r->m->open, r, open);
	r->is_open = false;
}

// Ends a receive that no message has matched.
static void cancel_receive(request *r) {
	if (!r->receives || r->ended)
		return;
	r->canceled = true;
	if (r->handle)
		ucp_request_cancel(r->m->worker, r->handle);
#if USES_ACTIVE_MESSAGES
	else if (r->awaits_active)
		end_request(r, UCS_ERR_CANCELED);
#endif
}

#if USES_ONE_SIDED
static void destroy_keys(conn *k, long registered, bool even_in_use) {
	for (struct key *key = k->keys; key; key = key->next)
		if (key->handle && (!registered || key->registered == registered) && (!key->transfers || even_in_use)) {
			ucp_rkey_destroy(key->handle);
			key->handle = NULL;
		}
}
#endif

// UCX can force only with peer error handling. Without that, the endpoint ends with its worker.
static void close_endpoint(conn *k, bool force) {
	k->closed = true;
	k->forced |= force || k->failure;
#if USES_ONE_SIDED
	// Force cancels the backlog. Otherwise it goes on, and the endpoint ends with its worker.
	for (; k->forced && k->backlog; k->backlog = k->backlog->later)
		leave_backlog(k->backlog, k->failure ? k->failure : UCS_ERR_CANCELED);
	if (k->backlog)
		return;
#endif
	if (k->closing || (k->forced && !k->m->settings.peer_errors))
		return;
#if USES_ONE_SIDED
	destroy_keys(k, 0, false);
#endif
	k->closing = new_request(k->m, k, "a close");
	k->closing->is_close = true;
	ucp_request_param_t param = param_for(k->closing);
	param.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
	param.flags = k->forced ? UCP_EP_CLOSE_FLAG_FORCE : 0;
	started(k->closing, ucp_ep_close_nbx(k->ep, &param));
}

static void hang_up(conn *k, bool force) {
	bool transferring = false;
	request *r;
	k->closed = k->m->hung_up[k->id % 4096] = true;
	TAILQ_FOREACH(r, &k->m->open, open)
		if (r->k == k) {
			cancel_receive(r);
			transferring |= !r->ended;
		}
	// An orderly close cannot be forced later, and 1.13 aborts if a transfer is left at the end.
	bool stuck = transferring && !force && k->m->settings.peer_errors;
	if (!stuck || k->m->settings.bootstrap != SOCKET)
		close_endpoint(k, force || stuck);
}

static bool any_pending(manager *m, bool closes) {
	request *r;
	TAILQ_FOREACH(r, &m->pending, pending)
		if (r->is_close == closes)
			return true;
	return false;
}

static void destroy_worker(manager *m, double grace) {
	request *r;
	progress(m);
	TAILQ_FOREACH(r, &m->open, open)
		cancel_receive(r);
	bool force = grace == 0 || any_pending(m, false);
	for (conn *k = m->conns; k; k = k->older)
		close_endpoint(k, force);
	progress(m);
	UNTIL(m, !any_pending(m, true), now() + grace);
	// 1.13 aborts if it has to drop a request that is still held.
	TAILQ_FOREACH(r, &m->pending, pending) {
		if (r->handle)
			ucp_request_free(r->handle);
		r->handle = NULL;
	}
#if USES_ONE_SIDED
	for (conn *k = m->conns; k; k = k->older)
		destroy_keys(k, 0, true);
#endif
#if USES_ACTIVE_MESSAGES
	struct active *a;
	TAILQ_FOREACH(a, &m->actives, link)
		ucp_am_data_release(m->worker, a->data);
#endif
#if USES_LISTENER
	while (m->arrived)
		ucp_listener_reject(m->listener, m->arrivals[--m->arrived]);
	if (m->listener)
		ucp_listener_destroy(m->listener);
#endif
	ucp_worker_destroy(m->worker);
	m->worker = NULL;
	m->opened = 0;
	while (!TAILQ_EMPTY(&m->pending))
		end_request(TAILQ_FIRST(&m->pending), UCS_ERR_CANCELED);
}

static manager *manager_at(int port) {
	for (int t = 0; t < THREADS && port; t++) {
		manager *m = (manager *)((char *)shared + shared->owned[t]);
		if (shared->owned[t] && m->opened && m->settings.port == port && !shared->killed[threads[t].process])
			return m;
	}
	return NULL;
}

static void open_manager(manager *m, struct settings settings) {
	if (settings.bootstrap == SOCKET && manager_at(settings.port))
		fail(BUSY, "port %d is taken", settings.port);
	uint64_t features = UCP_FEATURE_TAG | UCP_FEATURE_STREAM | UCP_FEATURE_WAKEUP;
#if USES_ONE_SIDED
	features |= UCP_FEATURE_RMA;
#endif
#if USES_ACTIVE_MESSAGES
	features |= UCP_FEATURE_AM;
#endif
	if (!context)
		check(ucp_init(&(ucp_params_t){
			.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED,
			.features = features, .mt_workers_shared = 1,
		}, NULL, &context), "ucp_init");
	*m = (manager){.settings = settings, .thread = self, .opened = step_number, .nap = 0.001};
	TAILQ_INIT(&m->pending);
	TAILQ_INIT(&m->open);
	check(ucp_worker_create(context, &(ucp_worker_params_t){
		.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE | UCP_WORKER_PARAM_FIELD_FLAGS | UCP_WORKER_PARAM_FIELD_CLIENT_ID,
		.thread_mode = UCS_THREAD_MODE_SINGLE, .flags = UCP_WORKER_FLAG_IGNORE_REQUEST_LEAK, .client_id = 1,
	}, &m->worker), "ucp_worker_create");
	check(ucp_worker_get_efd(m->worker, &m->events), "ucp_worker_get_efd");
	ucp_address_t *address;
	size_t length;
	check(ucp_worker_get_address(m->worker, &address, &length), "ucp_worker_get_address");
	must(length <= sizeof m->address, "a worker's address is too long");
	memcpy(m->address, address, length);
	ucp_worker_release_address(m->worker, address);
	shared->owned[self] = (char *)m - (char *)shared;
	own = m;
	background = work_between_steps;
#if USES_ACTIVE_MESSAGES
	TAILQ_INIT(&m->actives);
	for (intptr_t id = UINT16_MAX; id >= 0; id--)
		check(ucp_worker_set_am_recv_handler(m->worker, &(ucp_am_handler_param_t){
			.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS | UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
			.id = id, .flags = UCP_AM_FLAG_WHOLE_MSG | UCP_AM_FLAG_PERSISTENT_DATA, .cb = on_active, .arg = (void *)id,
		}), "ucp_worker_set_am_recv_handler");
#endif
#if USES_LISTENER
	if (settings.bootstrap == SOCKET)
		return;
	struct sockaddr_in at = loopback(settings.port);
	check(ucp_listener_create(m->worker, &(ucp_listener_params_t){
		.field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
		.sockaddr = {(struct sockaddr *)&at, sizeof at}, .conn_handler = {on_arrival, m},
	}, &m->listener), "ucp_listener_create");
	ucp_listener_attr_t bound = {.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR};
	check(ucp_listener_query(m->listener, &bound), "ucp_listener_query");
	memcpy(&at, &bound.sockaddr, sizeof at);
	m->settings.port = ntohs(at.sin_port);
#endif
}

// Gives the conn that a manager has to another, or makes one.
static conn *connect_to(manager *m, manager *peer, bool fresh) {
	conn *k = m->conns;
	progress(m);
	while (k && (k->closed || k->fresh || k->moves || k->peer_opened != peer->opened))
		k = k->older;
	if ((got.cached = k && !lost(k) && !fresh)) {
		got.id = k->id;
		return k;
	}
	k = new_conn(m, peer);
	k->fresh = fresh;
	got.id = peer->call.id = k->id;
	peer->call.from = (char *)m - (char *)shared;
	peer->call.ringing = peer->opened > 0;
	drive(peer);
	ucs_status_t status = UCS_OK;
#if USES_LISTENER
	struct sockaddr_in at = loopback(peer->settings.port);
	k->moves = m->settings.bootstrap == LISTENER ? client_moves : NULL;
	if (m->settings.bootstrap != SOCKET)
		status = create_endpoint(k, (ucp_ep_params_t){
			.field_mask = UCP_EP_PARAM_FIELD_SOCK_ADDR | UCP_EP_PARAM_FIELD_FLAGS, .sockaddr = {(struct sockaddr *)&at, sizeof at},
			.flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER | (k->moves ? UCP_EP_PARAMS_FLAGS_SEND_CLIENT_ID : 0),
		});
#endif
	UNTIL(m, status || k->failure || (!peer->call.ringing && !k->moves), deadline);
	bool answered = !peer->call.ringing;
	peer->call.ringing = false;
	k->peer_id = peer->call.answer;
	status = status ? status : k->failure;
	if (answered && m->settings.bootstrap == SOCKET && (status = peer->call.status) == UCS_OK)
		status = create_endpoint(k, (ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = (ucp_address_t *)peer->address});
	if (answered && !status && !k->moves) {
		// UCX wires an endpoint up lazily, and would report an unreachable peer at some later step.
		request *r = post_flush(k);
		UNTIL(m, r->ended, deadline);
		if (r->ended && (status = r->status) == UCS_OK)
			return k;
	}
	if (k->ep)
		hang_up(k, true);
	if (status)
		fail_with(UNREACHABLE, "no connection", status);
	fail(TIMEOUT, "the other manager does not answer");
}

// With RAW, what listens there may be another program.
static conn *connect_to_port(manager *m, int port, bool fresh) {
	manager *peer = manager_at(port);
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

// Makes a request for a step. Its buffers are busy until it ends.
static request *open_request(manager *m, conn *k, const char *what, struct data d, ucp_request_param_t *param) {
	request *r = new_request(m, k, what);
	size_t parts = 0;
	while (d.buffers && d.buffers[parts])
		parts++;
	ucp_dt_iov_t *iov = zeroed((parts + 1) * sizeof *iov);
	r->buffers = zeroed((parts + 1) * sizeof *r->buffers);
	r->value = d.value;
	r->length = parts ? 0 : sizeof r->value;
	for (size_t i = 0; i < parts; i++) {
		buffer *b = r->buffers[i] = d.buffers[i];
		iov[i] = (ucp_dt_iov_t){b->bytes, b->size};
		r->length += b->size;
		b->whole->users++;
	}
	r->address = d.iov ? (void *)iov : parts ? iov->buffer : &r->value;
	r->count = d.iov ? parts : r->length;
	*param = param_for(r);
	param->op_attr_mask |= d.iov ? UCP_OP_ATTR_FIELD_DATATYPE : 0;
	param->datatype = ucp_dt_make_iov();
	r->is_open = true;
	TAILQ_INSERT_TAIL(&m->open, r, open);
	return r;
}

static uint64_t user_part(manager *m, uint64_t tag) { return m->settings.bootstrap == RAW ? tag : (uint32_t)tag; }

static uint64_t with_id(manager *m, uint64_t id, uint64_t tag) { return m->settings.bootstrap == RAW ? tag : id << 32 | tag; }

static request *tag_send(conn *k, uint64_t tag, struct data d, bool synchronous) {
	ucp_request_param_t param;
	request *r = open_request(enter(k), k, "a send", d, &param);
	r->tag = tag;
	return refused(r) ? r : started(r, (synchronous ? ucp_tag_send_sync_nbx : ucp_tag_send_nbx)(
		k->ep, r->address, r->count, with_id(k->m, k->peer_id, tag), &param));
}

static void on_receive(void *handle, ucs_status_t status, const ucp_tag_recv_info_t *info, void *arg) {
	request *r = arg;
	if (status == UCS_OK) {
		r->tag = user_part(r->m, info->sender_tag);
		r->length = info->length;
	}
	end_request(r, status);
}

static request *post_receive(request *r, uint64_t tag, uint64_t mask, ucp_request_param_t param) {
	r->receives = true;
	param.cb.recv = on_receive;
	// Before 1.16, a receive that ends at once tells neither length nor tag.
	param.op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
	return started(r, ucp_tag_recv_nbx(r->m->worker, r->address, r->count, tag, mask, &param));
}

static request *tag_receive(conn *k, uint64_t tag, uint64_t mask, struct data d) {
	ucp_request_param_t param;
	request *r = open_request(enter(k), k, "a receive", d, &param);
	return post_receive(r, with_id(k->m, k->id, tag), with_id(k->m, UINT32_MAX, mask), param);
}

static request *am_send(conn *k, unsigned id, struct data d) {
	ucp_request_param_t param;
	request *r = open_request(enter(k), k, "an active send", d, &param);
	r->tag = id;
	return refused(r) ? r : started(r, ucp_am_send_nbx(k->ep, id, NULL, 0, r->address, r->count, &param));
}

static request *am_receive(manager *m, unsigned id, struct data d) {
	ucp_request_param_t param;
	progress(m);
	request *r = open_request(m, NULL, "an active receive", d, &param);
	r->tag = id;
	r->receives = r->awaits_active = m->unsorted = true;
	match_active(m);
	return r;
}

static void see_end(request *r) {
	if (r->ended)
		mark_seen(r);
	fail_unless_well(r);
	got.length = r->length;
	got.tag = r->tag;
	got.value = r->value;
}

static void wait_for_request(request *r) {
	UNTIL(r->m, r->ended, deadline);
	see_end(r);
}

// Waits in the step that has posted it. A receive that is not matched in time is cancelled.
static void complete(request *r) {
	UNTIL(r->m, r->ended, deadline);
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

// Fails as the oldest open request that fails.
static void wait_for_conn(conn *k) {
	request *first = NULL;
	for (request *r = TAILQ_FIRST(&enter(k)->open), *next; r; r = next) {
		next = TAILQ_NEXT(r, open);
		if (r->k != k)
			continue;
		UNTIL(k->m, r->ended, deadline);
		int outcome = outcome_of_request(r);
		bool well = outcome == OK || (outcome == CANCELED && r->excused);
		first = first || well ? first : r;
		if (well || (r->ended && outcome == outcome_of_request(first)))
			mark_seen(r);
	}
	if (first)
		fail_unless_well(first);
}

static void test_request(request *r) {
	progress(r->m);
	got.done = r->ended;
}

static void cancel_request(request *r) {
	r->excused = true;
	if (r->receives && !r->ended)
		progress(r->m);
	cancel_receive(r);
}

static void probe(conn *k, uint64_t tag, uint64_t mask, bool waits) {
	manager *m = enter(k);
	ucp_tag_recv_info_t info = {0};
	UNTIL(m, (got.found = ucp_tag_probe_nb(m->worker, with_id(m, k->id, tag), with_id(m, UINT32_MAX, mask), 0, &info)) || !waits, deadline);
	if (waits && !got.found)
		fail(TIMEOUT, "no such message comes");
	got.length = info.length;
	got.tag = user_part(m, info.sender_tag);
}

// Gives the oldest conn that a RAW manager has not given yet.
static conn *next_peer(manager *m) {
	conn *oldest = NULL;
	for (; !oldest; work_or_nap(m)) {
		for (conn *k = m->conns; k; k = k->older)
			oldest = k->unclaimed ? k : oldest;
		if (!oldest && now() > deadline)
			fail(TIMEOUT, "no peer connects");
	}
	oldest->unclaimed = false;
	got.id = oldest->id;
	return oldest;
}

// Receives from any peer, and gives its conn. Messages on closed ones are dropped.
static conn *accept_message(manager *m, uint64_t tag, uint64_t mask, struct data d) {
	for (progress(m);;) {
		ucp_tag_recv_info_t info;
		bool found;
		UNTIL(m, (found = ucp_tag_probe_nb(m->worker, tag, mask, 0, &info)), deadline);
		if (!found)
			fail(TIMEOUT, "no such message comes from any peer");
		conn *sender = NULL;
		for (conn *k = m->conns; k; k = k->older)
			if (!k->closed && (m->settings.bootstrap == RAW || k->id == info.sender_tag >> 32)) {
				if (sender)
					fail(INVALID, "UCX does not say which peer sent the message");
				sender = k;
			}
		if (sender) {
			complete(tag_receive(sender, tag, mask, d));
			sender->unclaimed = false;
			got.id = sender->id;
			return sender;
		}
		request *r = new_request(m, NULL, "a receive");
		post_receive(r, info.sender_tag, UINT64_MAX, param_for(r));
	}
}

static request *flushed(conn *k) {
	request *r = post_flush(k);
	UNTIL(k->m, r->ended, deadline);
	return r;
}

static void flush_conn(conn *k) {
	enter(k);
	fail_unless_well(flushed(k));
}

static void describe_conn(conn *k) {
	enter(k);
	FILE *nowhere = fopen("/dev/null", "w");
	must(nowhere, "/dev/null");
	ucp_ep_print_info(k->ep, nowhere);
	fclose(nowhere);
	got.failed = k->failure;
}

static void progress_fully(manager *m) {
	for (int turns = 0; turns < 1024 && progress(m); turns++)
		continue;
}

// Excuses the open requests of a conn, or of all for NULL.
static void excuse(manager *m, conn *k) {
	request *r;
	TAILQ_FOREACH(r, &m->open, open)
		if (!k || r->k == k) {
			r->excused = true;
			r->canceled |= !r->ended;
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
	force ? excuse(m, k) : flush_before_close(k);
	hang_up(k, force);
	double end = now() + 0.2;
	UNTIL(m, !k->closing || k->closing->ended, end);
	request *r;
	TAILQ_FOREACH(r, &m->open, open)
		UNTIL(m, !force || r->k != k || r->ended, end);
}

static void close_manager(manager *m, bool force) {
	progress(m);
	if (force)
		excuse(m, NULL);
	for (conn *k = m->conns; k && !force; k = k->older)
		if (!k->closed && !k->moves)
			flush_before_close(k);
	destroy_worker(m, force ? 0 : 0.2);
}

// Waits for the requests whose end no step has seen or excused, and fails at the step that posted one.
static void settle(manager *m) {
	request *r;
	TAILQ_FOREACH(r, &m->open, open)
		if (!r->excused) {
			blame(&r->made);
			UNTIL(m, r->ended, deadline);
			fail_unless_well(r);
		}
}

static void release_manager(manager *m) {
	for (conn *k = m->conns; k; k = k->older)
		if (!k->closed) {
			progress(m);
			hang_up(k, false);
		}
	if (m->worker)
		destroy_worker(m, 0.2);
}

static void register_buffer(region *g, manager *m, buffer *b) {
	*g = (region){.m = m, .thread = self, .offset_of_manager = (char *)m - (char *)shared, .registered = step_number, .b = b};
	check(ucp_mem_map(context, &(ucp_mem_map_params_t){
		.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH | UCP_MEM_MAP_PARAM_FIELD_FLAGS,
		.address = b->size ? b->bytes : NULL, .length = b->size ? b->size : 1, .flags = b->size ? 0 : UCP_MEM_MAP_ALLOCATE,
	}, &g->memory), "ucp_mem_map");
	g->address = (uintptr_t)b->bytes;
	b->whole->users++;
	void *packed;
	size_t length;
	check(ucp_rkey_pack(context, g->memory, &packed, &length), "ucp_rkey_pack");
	must(length <= sizeof g->packed, "a key is too long");
	memcpy(g->packed, packed, length);
	ucp_rkey_buffer_release(packed);
}

static void deregister(region *g) {
	ucp_mem_h memory = g->memory;
	if (!memory)
		return;
	g->memory = NULL;
	g->b->whole->users--;
	progress_fully(g->m);
	check(ucp_mem_unmap(context, memory), "ucp_mem_unmap");
}

static struct key *key_on(conn *k, region *g) {
	struct key *key = k->keys;
	while (key && (key->registered != g->registered || !key->handle))
		key = key->next;
	return key;
}

#define PIECES(...) (struct piece[]){__VA_ARGS__}, sizeof((struct piece[]){__VA_ARGS__}) / sizeof(struct piece), (struct piece){0}

#define STRIDE(count, size, local, remote) NULL, count, (struct piece){local, remote, size}

#define MAX_IN_FLIGHT 4096

static struct piece piece_of(const struct transfer *t, size_t i) {
	return t->list ? t->list[i] : (struct piece){i * t->stride.local, i * t->stride.remote, t->stride.size};
}

// Gives a request for one piece of a transfer.
static request *new_part(request *whole) {
	conn *k = whole->k;
	request *part = k->spare_parts ? k->spare_parts : zeroed(sizeof *part);
	k->spare_parts = part->later;
	*part = (request){.what = whole->what, .made = whole->made, .m = k->m, .k = k, .whole = whole};
	TAILQ_INSERT_TAIL(&k->m->pending, part, pending);
	whole->unfinished++;
	k->in_flight++;
	return part;
}

// Posts the pieces that the conn has room for.
static bool post_pieces(request *r) {
	struct transfer *t = r->transfer;
	conn *k = r->k;
	for (; t->posted < t->count && r->status == UCS_OK && !k->failure; t->posted++) {
		if (k->in_flight == MAX_IN_FLIGHT)
			return false;
		struct piece p = piece_of(t, t->posted);
		if (p.size == 0)
			continue;
		request *part = new_part(r);
		ucp_request_param_t param = param_for(part);
		param.op_attr_mask |= t->count > 1 ? UCP_OP_ATTR_FLAG_MULTI_SEND : 0;
		char *local = (char *)r->address + p.local;
		started(part, t->gets ? ucp_get_nbx(k->ep, local, p.size, t->remote + p.remote, r->key->handle, &param)
		                      : ucp_put_nbx(k->ep, local, p.size, t->remote + p.remote, r->key->handle, &param));
	}
	leave_backlog(r, t->posted < t->count ? k->failure : UCS_OK);
	return true;
}

// Posts a put or a get for each piece of a list, or else of a stride.
static request *transfer(bool gets, conn *k, buffer *local, region *g, const struct piece *list, size_t count, struct piece stride) {
	manager *m = enter(k);
	struct key *key = key_on(k, g);
	if ((char *)k->peer != (char *)shared + g->offset_of_manager)
		fail(INVALID, "the connection does not lead to the manager that the region is registered with");
	if (!key) {
		key = zeroed(sizeof *key);
		ucs_status_t status = k->failure ? k->failure : ucp_ep_rkey_unpack(k->ep, g->packed, &key->handle);
		if (status != UCS_OK)
			fail_with(outcome_on(k, status), "ucp_ep_rkey_unpack", status);
		*key = (struct key){g->registered, key->handle, 0, k->keys};
		k->keys = key;
	}
	ucp_request_param_t param;
	request *r = open_request(m, k, gets ? "a get" : "a put", BUFFER(local), &param);
	if (refused(r))
		return r;
	r->key = key;
	key->transfers++;
	struct transfer *t = r->transfer = zeroed(sizeof *t);
	*t = (struct transfer){.gets = gets, .remote = g->address, .stride = stride, .count = count};
	if (list)
		t->list = memcpy(zeroed(count * sizeof *list), list, count * sizeof *list);
	r->length = 0;
	for (size_t i = 0; i < count; i++)
		r->length += piece_of(t, i).size;
	return enqueue(r, post_pieces);
}

#define PUT(...) transfer(false, __VA_ARGS__)

#define GET(...) transfer(true, __VA_ARGS__)

// Extends a fence to the pieces that were in the backlog when it was asked for.
static bool fence_again(request *r) {
	if (!r->k->failure)
		check(ucp_worker_fence(r->m->worker), "ucp_worker_fence");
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
static void drain(manager *m, region *g) {
	if (!g->memory || !m->worker || shared->stopped[threads[g->thread].process])
		return;
	drive((manager *)((char *)shared + g->offset_of_manager));
	for (conn *k = m->conns; k; k = k->older) {
		struct key *key = key_on(k, g);
		if (!key || lost(k))
			continue;
		UNTIL(m, !key->transfers, deadline);
		if (!flushed(k)->ended)
			fail(TIMEOUT, "puts are not delivered before their region ends");
		destroy_keys(k, g->registered, false);
	}
}
