// Loaded ahead of libucp, this plants the bug that $BUG names in each send of 1 KiB, from the third on.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int planted(const char *bug) {
	return strcmp(getenv("BUG"), bug) == 0;
}

void *ucp_tag_send_nbx(void *ep, char *data, size_t count, uint64_t tag, const void *param) {
	void *(*send)(void *, char *, size_t, uint64_t, const void *) = dlsym(RTLD_NEXT, "ucp_tag_send_nbx");
	static char copy[2048];
	static int sends;
	if (count == 1024)
		sends++;
	if (count != 1024 || sends < 3)
		return send(ep, data, count, tag, param);
	memcpy(copy, data, count);
	copy[700] ^= planted("corrupts");
	data[count] ^= planted("overruns");
	if (planted("crashes"))
		abort();
	while (planted("hangs"))
		pause();
	if (planted("loses"))
		return NULL;
	if (planted("fails"))
		return (void *)-3; // UCS_ERR_IO_ERROR
	return send(ep, copy, count - planted("shortens") + planted("lengthens"), tag, param);
}
