#include "binding.h"

#include <stdio.h>
#include <stdlib.h>

#define NX_FIELD(name, ...) int (*name)(__VA_ARGS__);
#define NX_NAME(name, ...) "nixl_capi_" #name " "

static struct {
	NX_FUNCTIONS(NX_FIELD)
} nx;

const char *nx_function_names(void) { return NX_FUNCTIONS(NX_NAME); }
void nx_set_function(int i, void *address) { ((void **)&nx)[i] = address; }
const char *nx_text_of(void *function) { return ((const char *(*)(void))function)(); }

// The functions that destroy a list or a wrapper refuse NULL, so they are called whatever was made.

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

int nx_register(void *agent, nx_memory m, bool undo) {
	void *list = NULL;
	int status = nx.create_reg_dlist(m.type, &list);
	if (!status)
		status = nx.reg_dlist_add_desc(list, m.address, m.size, m.gpu, NULL, 0);
	if (!status)
		status = (undo ? nx.deregister_mem : nx.register_mem)(agent, list, NULL);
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

int nx_prepare(void *agent, const char *peer, int operation, nx_memory local, nx_memory remote,
	const nx_piece *pieces, size_t count, const char *notice, size_t notice_size, void **request) {
	void *here = NULL, *there = NULL, *options = NULL;
	int status = nx.create_xfer_dlist(local.type, &here);
	if (!status)
		status = nx.create_xfer_dlist(remote.type, &there);
	for (const nx_piece *p = pieces; !status && p < pieces + count; p++) {
		status = nx.xfer_dlist_add_desc(here, local.address + p->local, p->size, local.gpu);
		if (!status)
			status = nx.xfer_dlist_add_desc(there, remote.address + p->remote, p->size, remote.gpu);
	}
	if (!status)
		status = nx.create_opt_args(&options);
	if (!status && notice)
		status = nx.opt_args_set_notif_msg(options, notice, notice_size);
	if (!status)
		status = nx.opt_args_set_has_notif(options, notice != NULL);
	if (!status)
		status = nx.create_xfer_req(agent, operation, here, there, peer, request, options);
	nx.destroy_opt_args(options);
	nx.destroy_xfer_dlist(there);
	nx.destroy_xfer_dlist(here);
	return status;
}

int nx_post(void *agent, void *request) { return nx.post_xfer_req(agent, request, NULL); }
int nx_status(void *agent, void *request) { return nx.get_xfer_status(agent, request); }

int nx_release(void *agent, void *request) {
	int status = nx.release_xfer_req(agent, request);
	return status ? status : nx.destroy_xfer_req(request);
}

int nx_notify(void *agent, const char *peer, const char *text, size_t size) { return nx.gen_notif(agent, peer, text, size, NULL); }

static int write_notifications(FILE *out, void *map, size_t sender) {
	const char *name;
	size_t count = 0;
	int status = nx.notif_map_get_agent_at(map, sender, &name);
	if (!status)
		status = nx.notif_map_get_notifs_size(map, name, &count);
	for (size_t i = 0; !status && i < count; i++) {
		const void *text;
		size_t size;
		if (!(status = nx.notif_map_get_notif(map, name, i, &text, &size))) {
			fwrite(&(uint64_t){size}, sizeof(uint64_t), 1, out);
			fwrite(text, 1, size, out);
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
