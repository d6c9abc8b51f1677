// A plain UCX program. It answers each tagged message with the same bytes, under
// the same tag with the top bit set, and ends after an empty one.
//
//   server         listens on loopback, and prints its port
//   server PORT    connects to that port on loopback instead
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

static ucp_worker_h worker;
static ucp_conn_request_h arrival;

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

static ucs_status_t finish(ucs_status_ptr_t request) {
	if (!UCS_PTR_IS_PTR(request))
		return UCS_PTR_STATUS(request);
	ucs_status_t status;
	while ((status = ucp_request_check_status(request)) == UCS_INPROGRESS)
		progress();
	ucp_request_free(request);
	return status;
}

static void on_arrival(ucp_conn_request_h request, void *unused) { arrival = request; }
static void on_failure(void *unused, ucp_ep_h ep, ucs_status_t status) {}

// With a port it is the client, which chooses the error mode.
static ucp_ep_h meet(int port) {
	struct sockaddr_in at = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
	ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_ERR_HANDLER, .err_handler = {on_failure}};
	if (port) {
		params.field_mask |= UCP_EP_PARAM_FIELD_SOCK_ADDR | UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
		params.sockaddr = (ucs_sock_addr_t){(struct sockaddr *)&at, sizeof at};
		params.flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER;
		params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
	} else {
		ucp_listener_h listener;
		must(ucp_listener_create(worker, &(ucp_listener_params_t){
			.field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
			.sockaddr = {(struct sockaddr *)&at, sizeof at}, .conn_handler = {on_arrival},
		}, &listener), "listen");
		ucp_listener_attr_t bound = {.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR};
		must(ucp_listener_query(listener, &bound), "ask for the port");
		printf("listening on port %d\n", ntohs(((struct sockaddr_in *)&bound.sockaddr)->sin_port));
		fflush(stdout);
		while (!arrival)
			progress();
		params.field_mask |= UCP_EP_PARAM_FIELD_CONN_REQUEST;
		params.conn_request = arrival;
	}
	ucp_ep_h ep;
	must(ucp_ep_create(worker, &params, &ep), "connect");
	return ep;
}

int main(int argc, char **argv) {
	ucp_context_h context;
	must(ucp_init(&(ucp_params_t){.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_TAG}, NULL, &context), "start UCX");
	must(ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker), "create a worker");
	ucp_ep_h ep = meet(argc > 1 ? atoi(argv[1]) : 0);
	for (;;) {
		ucp_tag_recv_info_t info;
		ucp_tag_message_h message;
		while (!(message = ucp_tag_probe_nb(worker, 0, 0, 1, &info)))
			progress();
		char *bytes = malloc(info.length + 1);
		must(finish(ucp_tag_msg_recv_nbx(worker, bytes, info.length, message, &(ucp_request_param_t){0})), "receive");
		if (info.length == 0)
			return 0;
#if BUG
		uint16_t length = info.length;
#else
		size_t length = info.length;
#endif
		must(finish(ucp_tag_send_nbx(ep, bytes, length, info.sender_tag | 1ull << 63, &(ucp_request_param_t){0})), "answer");
		free(bytes);
	}
}
