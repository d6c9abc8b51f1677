// This file answers the dynamic loader: it redirects the installs' libraries, and records what is loaded.

#include "auditor.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char **arguments;
// libraries ends with NULL.
static char **libraries;
// starting holds until all that the program links to is loaded.
static bool starting = true;
static struct link_map *c_library;

__attribute__((constructor)) static void read_orders(int count, char **words) {
	(void)count;
	arguments = words;
	const char *orders = getenv(ORDERS_VARIABLE);
	if (orders == NULL) {
		return;
	}
	char *lines = strdup(orders);
	libraries = calloc(strlen(orders) + 1, sizeof *libraries);
	if (lines == NULL || libraries == NULL) {
		abort();
	}
	record_file = strsep(&lines, "\n");
	for (char **library = libraries; lines != NULL; library++) {
		*library = strsep(&lines, "\n");
	}
	remember_variables();
}

static const char *base_name(const char *path) {
	const char *slash = strrchr(path, '/');
	return slash == NULL ? path : slash + 1;
}

// An object's cookie starts out as the address of its link map.
static struct link_map *object_of(const uintptr_t *cookie) { return (struct link_map *)*cookie; }

// asks_for reports whether a name means the library. libx.so and libx.so.1.2 both mean libx.so.1.
static bool asks_for(const char *name, const char *library) {
	const char *own = base_name(library);
	const char *suffix = strstr(own, ".so");
	if (suffix == NULL) {
		return strcmp(name, own) == 0;
	}
	size_t length = suffix - own + strlen(".so");
	return strncmp(name, own, length) == 0 && (name[length] == '\0' || name[length] == '.');
}

// neighbour gives the file of that name in an install's folder, if the asker is a part of that install.
// So an install gets its own dependencies, and the rest of its folder stays hidden from the program.
static char *neighbour(const char *name, const char *asker) {
	static char path[PATH_MAX]; // The loader holds its lock, and copies the answer.
	for (char **library = libraries; *library != NULL; library++) {
		if (strcmp(asker, *library) != 0) {
			continue;
		}
		snprintf(path, sizeof path, "%.*s%s", (int)(base_name(asker) - asker), asker, name);
		return access(path, R_OK) == 0 ? path : NULL;
	}
	return NULL;
}

EXPORTED unsigned la_version(unsigned version) {
	if (record_file == NULL) {
		return 0; // The loader then drops the auditor.
	}
	return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// la_objsearch is asked before RPATH, LD_LIBRARY_PATH, RUNPATH and the system's folders are searched.
EXPORTED char *la_objsearch(const char *name, uintptr_t *asker, unsigned stage) {
	// A program that gives a path means that very file.
	if (stage != LA_SER_ORIG || strchr(name, '/') != NULL) {
		return (char *)name;
	}
	for (char **library = libraries; *library != NULL; library++) {
		if (asks_for(name, *library) && access(*library, R_OK) == 0) {
			return *library;
		}
	}
	char *beside = neighbour(name, object_of(asker)->l_name);
	return beside != NULL ? beside : (char *)name;
}

EXPORTED unsigned la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie) {
	(void)cookie;
	if (object->l_name[0] == '\0') {
		char program[PATH_MAX] = "";
		if (readlink("/proc/self/exe", program, sizeof program - 1) > 0) {
			record(program);
		}
	} else if (strchr(object->l_name, '/') != NULL) {
		record(object->l_name);
		if (starting) {
			make_room_for_tls(object, arguments);
		}
	}
	if (space != LM_ID_BASE) {
		return 0;
	}
	if (strcmp(base_name(object->l_name), "libc.so.6") == 0) {
		c_library = object;
		return LA_FLG_BINDTO;
	}
	return LA_FLG_BINDFROM;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned activity) {
	(void)cookie;
	if (activity == LA_ACT_CONSISTENT) {
		starting = false;
	}
}

EXPORTED void la_preinit(uintptr_t *program) { program_environ = dlsym(object_of(program), "environ"); }

EXPORTED uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *user, uintptr_t *definer,
                                unsigned *flags, const char *name) {
	(void)index, (void)user;
	*flags |= LA_SYMB_NOPLTENTER | LA_SYMB_NOPLTEXIT;
	if (object_of(definer) != c_library) {
		return symbol->st_value;
	}
	return wrap_launcher(name, symbol->st_value);
}
