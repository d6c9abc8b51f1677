// A library that stands in front of NIXL's C API. For each of these calls that succeeds,
// it adds the function's name as a line to the file LOG.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static int note(const char *name, int status) {
	if (status)
		return status;
	FILE *log = fopen(LOG, "a");
	if (!log)
		abort();
	fprintf(log, "%s\n", name);
	fclose(log);
	return status;
}

#define SPY(name, parameters, arguments) \
	int nixl_capi_##name parameters { \
		int (*real) parameters = dlsym(RTLD_NEXT, "nixl_capi_" #name); \
		return note(#name, real arguments); \
	}

SPY(prep_xfer_dlist, (void *agent, const char *owner, void *list, void **handle, void *options),
	(agent, owner, list, handle, options))
SPY(release_xfer_dlist_handle, (void *agent, void *handle), (agent, handle))
SPY(make_xfer_req,
	(void *agent, int operation, void *local, const int *local_indices, size_t local_count,
		void *remote, const int *remote_indices, size_t remote_count, void **request, void *options),
	(agent, operation, local, local_indices, local_count, remote, remote_indices, remote_count, request, options))
SPY(create_xfer_req,
	(void *agent, int operation, void *local, void *remote, const char *peer, void **request, void *options),
	(agent, operation, local, remote, peer, request, options))
SPY(destroy_xfer_req, (void *request), (request))
SPY(invalidate_remote_md, (void *agent, const char *peer), (agent, peer))
