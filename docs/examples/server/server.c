// A plain UCX program. It answers each tagged message with the same bytes, under
// the same tag with the top bit set, and ends after an empty message.
//
//   server         listens on loopback, and prints its port
//   server PORT    connects to that port on loopback instead
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

#define ANSWER_BIT (1ull << 63)

static ucp_worker_h worker;
// The listener's callback puts a client's request here.
static ucp_conn_request_h connection_request;

// Ends the program if a call has failed.
static void must(ucs_status_t status, const char *what) {
	if (status != UCS_OK) {
		fprintf(stderr, "%s: %s\n", what, ucs_status_string(status));
		exit(1);
	}
}

static void progress(void) {
	if (!ucp_worker_progress(worker))
		usleep(200);
}

// Waits for the request that a send or a receive has returned, and gives its status.
static ucs_status_t wait_for(ucs_status_ptr_t request) {
	if (!UCS_PTR_IS_PTR(request))
		return UCS_PTR_STATUS(request);
	while (ucp_request_check_status(request) == UCS_INPROGRESS)
		progress();
	ucs_status_t status = ucp_request_check_status(request);
	ucp_request_free(request);
	return status;
}

static void on_connection_request(ucp_conn_request_h request, void *unused) {
	connection_request = request;
}

// A failure shows in the status of the next request, so the callback has nothing to do.
static void on_failure(void *unused, ucp_ep_h ep, ucs_status_t status) {}

static struct sockaddr_in loopback(int port) {
	return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static ucp_ep_h create_endpoint(ucp_ep_params_t params) {
	params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLER;
	params.err_handler.cb = on_failure;
	ucp_ep_h ep;
	must(ucp_ep_create(worker, &params, &ep), "connect");
	return ep;
}

// Connects as the client, which is the side that chooses the error mode.
static ucp_ep_h connect_to(int port) {
	struct sockaddr_in address = loopback(port);
	return create_endpoint((ucp_ep_params_t){
		.field_mask = UCP_EP_PARAM_FIELD_SOCK_ADDR | UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE,
		.sockaddr = {(struct sockaddr *)&address, sizeof address},
		.flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER,
		.err_mode = UCP_ERR_HANDLING_MODE_PEER,
	});
}

// Listens on a free port, prints the port, and accepts one client.
static ucp_ep_h accept_client(void) {
	struct sockaddr_in address = loopback(0);
	ucp_listener_params_t params = {
		.field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
		.sockaddr = {(struct sockaddr *)&address, sizeof address},
		.conn_handler = {on_connection_request},
	};
	ucp_listener_h listener;
	must(ucp_listener_create(worker, &params, &listener), "listen");

	ucp_listener_attr_t bound = {.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR};
	must(ucp_listener_query(listener, &bound), "ask for the port");
	printf("listening on port %d\n", ntohs(((struct sockaddr_in *)&bound.sockaddr)->sin_port));
	fflush(stdout);

	while (!connection_request)
		progress();
	return create_endpoint((ucp_ep_params_t){
		.field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST,
		.conn_request = connection_request,
	});
}

// Receives the next message of any tag, into memory that the caller frees.
static char *receive(ucp_tag_recv_info_t *info) {
	const ucp_tag_t any_tag = 0, no_mask = 0;
	const int take = 1;
	ucp_tag_message_h message;
	while (!(message = ucp_tag_probe_nb(worker, any_tag, no_mask, take, info)))
		progress();
	char *bytes = malloc(info->length + 1); // An empty message gets a buffer too.
	ucs_status_ptr_t request = ucp_tag_msg_recv_nbx(worker, bytes, info->length, message, &(ucp_request_param_t){0});
	must(wait_for(request), "receive");
	return bytes;
}

static void answer(ucp_ep_h ep, const char *bytes, const ucp_tag_recv_info_t *info) {
#if BUG // The length wraps round at 64 KiB.
	uint16_t length = info->length;
#else
	size_t length = info->length;
#endif
	ucp_tag_t tag = info->sender_tag | ANSWER_BIT;
	ucs_status_ptr_t request = ucp_tag_send_nbx(ep, bytes, length, tag, &(ucp_request_param_t){0});
	must(wait_for(request), "answer");
}

int main(int argc, char **argv) {
	ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_TAG};
	ucp_context_h context;
	must(ucp_init(&params, NULL, &context), "start UCX");
	must(ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker), "create a worker");

	int port = argc > 1 ? atoi(argv[1]) : 0;
	ucp_ep_h ep = port ? connect_to(port) : accept_client();
	for (;;) {
		ucp_tag_recv_info_t info;
		char *bytes = receive(&info);
		if (info.length == 0)
			return 0;
		answer(ep, bytes, &info);
		free(bytes);
	}
}
