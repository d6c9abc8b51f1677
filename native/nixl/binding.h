// The part of NIXL's C API that we call, and the calls that take several of its functions.
// Every function gives a status: 0, NX_IN_PROGRESS or, for a failure, a number below 0.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NX_IN_PROGRESS = 1 };
enum { NX_DRAM = 0, NX_VRAM = 1 };
enum { NX_READ = 0, NX_WRITE = 1 };

typedef struct {
	bool progress_thread, listener;
	int listener_port, thread_sync;
	unsigned workers;
	uint64_t progress_delay_us, listener_delay_us;
	bool telemetry;
} nx_agent_config;

// Each name stands for nixl_capi_NAME.
#define NX_FUNCTIONS(F) \
	F(create_configured_agent, const char *, const nx_agent_config *, void **) \
	F(destroy_agent, void *) \
	F(get_plugin_params, void *, const char *, void **, void **) \
	F(destroy_mem_list, void *) \
	F(destroy_params, void *) \
	F(create_backend, void *, const char *, void *, void **) \
	F(destroy_backend, void *) \
	F(get_local_md, void *, void **, size_t *) \
	F(load_remote_md, void *, const void *, size_t, char **) \
	F(check_remote_md, void *, const char *, void *) \
	F(invalidate_remote_md, void *, const char *) \
	F(create_reg_dlist, int, void **) \
	F(reg_dlist_add_desc, void *, uintptr_t, size_t, uint64_t, const void *, size_t) \
	F(destroy_reg_dlist, void *) \
	F(register_mem, void *, void *, void *) \
	F(deregister_mem, void *, void *, void *) \
	F(create_xfer_dlist, int, void **) \
	F(xfer_dlist_add_desc, void *, uintptr_t, size_t, uint64_t) \
	F(destroy_xfer_dlist, void *) \
	F(create_opt_args, void **) \
	F(opt_args_set_notif_msg, void *, const void *, size_t) \
	F(opt_args_set_has_notif, void *, bool) \
	F(destroy_opt_args, void *) \
	F(create_xfer_req, void *, int, void *, void *, const char *, void **, void *) \
	F(prep_xfer_dlist, void *, const char *, void *, void **, void *) \
	F(release_xfer_dlist_handle, void *, void *) \
	F(make_xfer_req, void *, int, void *, const int *, size_t, void *, const int *, size_t, void **, void *) \
	F(post_xfer_req, void *, void *, void *) \
	F(get_xfer_status, void *, void *) \
	F(release_xfer_req, void *, void *) \
	F(destroy_xfer_req, void *) \
	F(gen_notif, void *, const char *, const void *, size_t, void *) \
	F(create_notif_map, void **) \
	F(get_notifs, void *, void *, void *) \
	F(notif_map_size, void *, size_t *) \
	F(notif_map_get_agent_at, void *, size_t, const char **) \
	F(notif_map_get_notifs_size, void *, const char *, size_t *) \
	F(notif_map_get_notif, void *, const char *, size_t, const void **, size_t *) \
	F(destroy_notif_map, void *)

// nx_function_names lists those functions, for nx_set_function to take their addresses by position.
const char *nx_function_names(void);
void nx_set_function(int i, void *address);
// nx_text_of calls a function that takes nothing and gives a string.
const char *nx_text_of(void *function);

typedef struct {
	uint64_t gpu;
	int type;
} nx_memory;

typedef struct {
	uint64_t address, size;
} nx_range;

typedef struct {
	uint64_t local, remote, size;
} nx_piece;

// NIXL takes a list of descriptors for each side of a transfer.
typedef struct {
	void *local, *remote;
} nx_lists;

int nx_open(const char *name, void **agent);
int nx_close(void *agent);
int nx_register(void *agent, nx_memory m, const nx_range *ranges, size_t count, bool undo);

// The caller frees the metadata.
int nx_metadata(void *agent, void **data, size_t *size);
int nx_load(void *agent, const void *data, size_t size);
int nx_knows(void *agent, const char *peer);
int nx_forget(void *agent, const char *peer);

// nx_prepare_lists prepares a descriptor for each piece, on each side. After a failure, both lists are NULL.
int nx_prepare_lists(void *agent, const char *peer, nx_memory local, nx_memory remote,
	const nx_piece *pieces, size_t count, nx_lists *prepared);
// nx_release_lists frees prepared lists. A request has its own copy of the descriptors, so it may outlive them.
void nx_release_lists(void *agent, nx_lists prepared);

// nx_plain_request makes a request with a descriptor for each piece. notice is NULL if it has no notification.
int nx_plain_request(void *agent, const char *peer, int operation, nx_memory local, nx_memory remote,
	const nx_piece *pieces, size_t count, const char *notice, size_t notice_size, void **request);
// nx_prepared_request makes a request of the descriptors that have these indices in both prepared lists.
int nx_prepared_request(void *agent, int operation, nx_lists prepared,
	const int *indices, size_t count, const char *notice, size_t notice_size, void **request);
int nx_post(void *agent, void *request);
int nx_status(void *agent, void *request);
int nx_release(void *agent, void *request);

int nx_notify(void *agent, const char *peer, const char *text, size_t size);
// nx_notifications gives the notifications that have come, each as its sender's name and then its text.
// Both are a uint64_t length and that many bytes. The caller frees the data.
int nx_notifications(void *agent, char **data, size_t *size);
