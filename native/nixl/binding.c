#include "binding.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NX_FIELD(name, ...) int (*name)(__VA_ARGS__);
#define NX_NAME(name, ...) "nixl_capi_" #name " "

static struct {
	NX_FUNCTIONS(NX_FIELD)
} nx;

const char *nx_function_names(void) { return NX_FUNCTIONS(NX_NAME); }
void nx_set_function(int i, void *address) { ((void **)&nx)[i] = address; }

const char *nx_text_of(void *function) {
	const char *(*text)(void) = function;
	return text();
}

// In the functions below, each call is made only if the status is still 0. NIXL's functions that destroy
// a list or a wrapper do nothing for NULL, so they are called whether or not the thing was made.

int nx_open(const char *name, void **agent) {
	// The progress thread wakes on events. Without a delay between its other rounds, it spins.
	const nx_agent_config config = {.progress_thread = true, .workers = 1, .progress_delay_us = 100000};
	void *memories = NULL, *params = NULL, *backend = NULL;
	int status = nx.create_configured_agent(name, &config, agent);
	if (status)
		return status;
	status = nx.get_plugin_params(*agent, "UCX", &memories, &params);
	if (!status)
		status = nx.create_backend(*agent, "UCX", params, &backend);
	nx.destroy_backend(backend);
	nx.destroy_params(params);
	nx.destroy_mem_list(memories);
	if (status)
		nx.destroy_agent(*agent);
	return status;
}

int nx_close(void *agent) { return nx.destroy_agent(agent); }

int nx_register(void *agent, nx_memory m, const nx_range *ranges, size_t count, bool undo) {
	void *list = NULL;
	int status = nx.create_reg_dlist(m.type, &list);
	for (size_t i = 0; !status && i < count; i++)
		status = nx.reg_dlist_add_desc(list, ranges[i].address, ranges[i].size, m.gpu, NULL, 0);
	if (!status)
		status = undo ? nx.deregister_mem(agent, list, NULL) : nx.register_mem(agent, list, NULL);
	nx.destroy_reg_dlist(list);
	return status;
}

int nx_metadata(void *agent, void **data, size_t *size) { return nx.get_local_md(agent, data, size); }

int nx_load(void *agent, const void *data, size_t size) {
	char *name = NULL;
	int status = nx.load_remote_md(agent, data, size, &name);
	free(name);
	return status;
}

int nx_knows(void *agent, const char *peer) { return nx.check_remote_md(agent, peer, NULL); }
int nx_forget(void *agent, const char *peer) { return nx.invalidate_remote_md(agent, peer); }

// describe makes plain lists with a descriptor for each piece. The caller destroys them, even after a failure.
static int describe(nx_memory local, nx_memory remote, const nx_piece *pieces, size_t count, nx_lists *plain) {
	int status = nx.create_xfer_dlist(local.type, &plain->local);
	if (!status)
		status = nx.create_xfer_dlist(remote.type, &plain->remote);
	for (const nx_piece *p = pieces; !status && p < pieces + count; p++) {
		status = nx.xfer_dlist_add_desc(plain->local, p->local, p->size, local.gpu);
		if (!status)
			status = nx.xfer_dlist_add_desc(plain->remote, p->remote, p->size, remote.gpu);
	}
	return status;
}

static void destroy_plain_lists(nx_lists plain) {
	nx.destroy_xfer_dlist(plain.remote);
	nx.destroy_xfer_dlist(plain.local);
}

// prepare_list sets *prepared only if it succeeds. When NIXL 1.0 fails, it gives a handle that is unsafe to release.
static int prepare_list(void *agent, const char *owner, void *plain, void **prepared) {
	void *handle = NULL;
	int status = nx.prep_xfer_dlist(agent, owner, plain, &handle, NULL);
	if (!status)
		*prepared = handle;
	return status;
}

int nx_prepare_lists(void *agent, const char *peer, nx_memory local, nx_memory remote,
		const nx_piece *pieces, size_t count, nx_lists *prepared) {
	// An empty name stands for the agent that starts the transfer.
	const char *initiator = "";
	nx_lists plain = {0};
	*prepared = (nx_lists){0};
	int status = describe(local, remote, pieces, count, &plain);
	if (!status)
		status = prepare_list(agent, initiator, plain.local, &prepared->local);
	if (!status)
		status = prepare_list(agent, peer, plain.remote, &prepared->remote);
	if (status) {
		nx_release_lists(agent, *prepared);
		*prepared = (nx_lists){0};
	}
	destroy_plain_lists(plain);
	return status;
}

void nx_release_lists(void *agent, nx_lists prepared) {
	nx.release_xfer_dlist_handle(agent, prepared.remote);
	nx.release_xfer_dlist_handle(agent, prepared.local);
}

// make_options makes a request's options, which hold its notice. The caller destroys them, even after a failure.
static int make_options(const char *notice, size_t notice_size, void **options) {
	int status = nx.create_opt_args(options);
	if (!status && notice)
		status = nx.opt_args_set_notif_msg(*options, notice, notice_size);
	if (!status)
		status = nx.opt_args_set_has_notif(*options, notice != NULL);
	return status;
}

int nx_plain_request(void *agent, const char *peer, int operation, nx_memory local, nx_memory remote,
		const nx_piece *pieces, size_t count, const char *notice, size_t notice_size, void **request) {
	nx_lists plain = {0};
	void *options = NULL;
	int status = describe(local, remote, pieces, count, &plain);
	if (!status)
		status = make_options(notice, notice_size, &options);
	if (!status)
		status = nx.create_xfer_req(agent, operation, plain.local, plain.remote, peer, request, options);
	nx.destroy_opt_args(options);
	destroy_plain_lists(plain);
	return status;
}

int nx_prepared_request(void *agent, int operation, nx_lists prepared,
		const int *indices, size_t count, const char *notice, size_t notice_size, void **request) {
	void *options = NULL;
	int status = make_options(notice, notice_size, &options);
	if (!status)
		status = nx.make_xfer_req(agent, operation, prepared.local, indices, count, prepared.remote, indices, count,
			request, options);
	nx.destroy_opt_args(options);
	return status;
}

int nx_post(void *agent, void *request) { return nx.post_xfer_req(agent, request, NULL); }
int nx_status(void *agent, void *request) { return nx.get_xfer_status(agent, request); }

int nx_release(void *agent, void *request) {
	int status = nx.release_xfer_req(agent, request);
	if (!status)
		status = nx.destroy_xfer_req(request);
	return status;
}

int nx_notify(void *agent, const char *peer, const char *text, size_t size) {
	return nx.gen_notif(agent, peer, text, size, NULL);
}

// write_text writes a text after its length.
static void write_text(FILE *out, const void *text, uint64_t length) {
	fwrite(&length, sizeof length, 1, out);
	fwrite(text, 1, length, out);
}

// write_notifications writes the notifications of the map's sender with that index.
static int write_notifications(FILE *out, void *map, size_t sender) {
	const char *name;
	size_t count = 0;
	int status = nx.notif_map_get_agent_at(map, sender, &name);
	if (!status)
		status = nx.notif_map_get_notifs_size(map, name, &count);
	for (size_t i = 0; !status && i < count; i++) {
		const void *text;
		size_t size;
		status = nx.notif_map_get_notif(map, name, i, &text, &size);
		if (!status) {
			write_text(out, name, strlen(name));
			write_text(out, text, size);
		}
	}
	return status;
}

int nx_notifications(void *agent, char **data, size_t *size) {
	void *map = NULL;
	size_t senders = 0;
	FILE *out = open_memstream(data, size);
	if (!out)
		abort();
	int status = nx.create_notif_map(&map);
	if (!status)
		status = nx.get_notifs(agent, map, NULL);
	if (!status)
		status = nx.notif_map_size(map, &senders);
	for (size_t i = 0; !status && i < senders; i++)
		status = write_notifications(out, map, i);
	nx.destroy_notif_map(map);
	if (fclose(out))
		abort();
	return status;
}
