// Asks the dynamic loader what the runner would find on this machine.
//
//   probe ucx      prints UCX's version as 1000 * major + minor, then the library's path
//   probe driver   prints the newest CUDA major version that the driver serves
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static void *symbol(const char *library, const char *name) {
	void *handle = dlopen(library, RTLD_LAZY);
	return handle ? dlsym(handle, name) : NULL;
}

static int print_ucx(void) {
	void (*get_version)(unsigned *, unsigned *, unsigned *) = symbol("libucp.so.0", "ucp_get_version");
	unsigned major, minor, release;
	Dl_info info;
	if (!get_version || !dladdr(get_version, &info))
		return 1;
	get_version(&major, &minor, &release);
	printf("%u %s\n", 1000 * major + minor, info.dli_fname);
	return 0;
}

static int print_driver(void) {
	int (*get_version)(int *) = symbol("libcuda.so.1", "cuDriverGetVersion");
	int version;
	if (!get_version || get_version(&version) != 0)
		return 1;
	printf("%d\n", version / 1000);
	return 0;
}

int main(int argc, char **argv) {
	if (argc > 1 && strcmp(argv[1], "ucx") == 0)
		return print_ucx();
	return print_driver();
}
