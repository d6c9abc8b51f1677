// With an auditor, glibc sizes the static thread-local storage before it loads the program's libraries, so
// they must fit into its small reserve. Those of jemalloc and ThreadSanitizer do not, and the program would
// not start. This file starts such a program again, before any of its code has run, with a larger reserve.

#include "auditor.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define TUNABLES "GLIBC_TUNABLES"
#define RESERVE "glibc.rtld.optional_static_tls="

// SPARE is how many bytes glibc has free when the tunable adds none.
enum { SPARE = 768 };

// tls_size gives the bytes of thread-local storage that a library may take.
static size_t tls_size(const char *path) {
	int file = open(path, O_RDONLY | O_CLOEXEC);
	ElfW(Ehdr) header = {0};
	pread(file, &header, sizeof header, 0);
	size_t size = 0;
	for (size_t i = 0; i < header.e_phnum; i++) {
		ElfW(Phdr) segment = {0};
		pread(file, &segment, sizeof segment, header.e_phoff + i * sizeof segment);
		if (segment.p_type == PT_TLS) {
			size = segment.p_memsz + segment.p_align;
		}
	}
	close(file);
	return size;
}

// reserve_in gives the reserve that the tunables ask for. The last setting counts.
static size_t reserve_in(const char *tunables) {
	size_t reserve = 0;
	for (const char *at = strstr(tunables, RESERVE); at != NULL; at = strstr(at + 1, RESERVE)) {
		reserve = strtoul(at + strlen(RESERVE), NULL, 0);
	}
	return reserve;
}

void make_room_for_tls(const struct link_map *library, char **arguments) {
	static size_t needed;
	needed += tls_size(library->l_name);
	const char *tunables = getenv(TUNABLES);
	if (tunables == NULL) {
		tunables = "";
	}
	if (needed <= SPARE + reserve_in(tunables)) {
		return;
	}
	if (getauxval(AT_BASE) == 0) {
		return; // The loader was run by its name, and has dropped the arguments that would run it again.
	}

	// The margin serves the libraries that follow, and those that the program opens later.
	const size_t margin = 2048;
	char program[PATH_MAX] = "";
	char *enlarged;
	const char *colon = tunables[0] == '\0' ? "" : ":";
	if (readlink("/proc/self/exe", program, sizeof program - 1) < 0 ||
	    asprintf(&enlarged, "%s%s" RESERVE "%zu", tunables, colon, needed + margin) < 0) {
		return;
	}
	setenv(TUNABLES, enlarged, 1);
	execv(program, arguments);
}
