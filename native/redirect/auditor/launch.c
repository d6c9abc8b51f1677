// This file wraps the functions that start a program. A child that is linked statically has no loader to
// report it, so its parent records it. A child that is given an environment of its own gets the auditor back.
//
// The wrappers may run after a vfork, so they allocate only on the stack.

#include "auditor.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { NEEDED = 2 };
static const char *const needed_names[NEEDED] = {"LD_AUDIT", ORDERS_VARIABLE};
// needed_entries holds NAME=VALUE for each of needed_names.
static char *needed_entries[NEEDED];

char ***program_environ;
const char *_Atomic record_file;

// These are the functions of the program's C library, which is not the auditor's.
static typeof(execve) *real_execve, *real_execvpe;
static typeof(execv) *real_execv, *real_execvp;
static typeof(posix_spawn) *real_posix_spawn, *real_posix_spawnp;

static char **own_environment(void) { return program_environ == NULL ? environ : *program_environ; }

static const char *value_in(char *const *environment, const char *name) {
	size_t length = strlen(name);
	for (; environment != NULL && *environment != NULL; environment++) {
		if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=') {
			return *environment + length + 1;
		}
	}
	return NULL;
}

void remember_variables(void) {
	for (int i = 0; i < NEEDED; i++) {
		const char *value = getenv(needed_names[i]);
		if (asprintf(&needed_entries[i], "%s=%s", needed_names[i], value == NULL ? "" : value) < 0) {
			abort();
		}
	}
}

// room_for gives the length of the array that `complete` needs.
static size_t room_for(char *const *environment) {
	size_t count = 0;
	while (environment != NULL && environment[count] != NULL) {
		count++;
	}
	return count + NEEDED + 1;
}

// complete gives the environment itself if it has the needed variables, and else a copy in room that has.
static char **complete(char *const *environment, char **room) {
	size_t added = 0;
	for (int i = 0; i < NEEDED; i++) {
		if (value_in(environment, needed_names[i]) == NULL) {
			room[added++] = needed_entries[i];
		}
	}
	if (added == 0) {
		return (char **)environment;
	}
	while (environment != NULL && *environment != NULL) {
		room[added++] = *environment++;
	}
	room[added] = NULL;
	return room;
}

// record makes one write, so that the entries of several processes do not mix. It may run after a vfork.
void record(const char *path) {
	char folder[PATH_MAX] = "";
	if (path[0] != '/' && getcwd(folder, sizeof folder - 1) != NULL) {
		strcat(folder, "/");
	}
	int file = open(record_file, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (file < 0) {
		return;
	}
	struct iovec entry[] = {{folder, strlen(folder)}, {(char *)path, strlen(path) + 1}};
	ssize_t written = writev(file, entry, 2);
	(void)written; // Nobody can be told.
	close(file);
}

// record_from_path records the file that a search of the program's PATH finds.
static void record_from_path(const char *name) {
	if (strchr(name, '/') != NULL) {
		record(name);
		return;
	}
	const char *folders = value_in(own_environment(), "PATH");
	while (folders != NULL) {
		int length = strcspn(folders, ":");
		char path[PATH_MAX];
		snprintf(path, sizeof path, "%.*s%s%s", length, folders, length == 0 ? "" : "/", name);
		if (access(path, X_OK) == 0) {
			record(path);
			return;
		}
		folders = folders[length] == ':' ? folders + length + 1 : NULL;
	}
}

static int wrapped_execve(const char *path, char *const *words, char *const *environment) {
	char *room[room_for(environment)];
	record(path);
	return real_execve(path, words, complete(environment, room));
}

static int wrapped_execvpe(const char *name, char *const *words, char *const *environment) {
	char *room[room_for(environment)];
	record_from_path(name);
	return real_execvpe(name, words, complete(environment, room));
}

// execv and execvp take no environment, so a completed one goes through the auditor's C library.
// If that fails, the program's function fails in the same way, and sets the program's errno.
static int wrapped_execv(const char *path, char *const *words) {
	char *room[room_for(own_environment())];
	record(path);
	if (complete(own_environment(), room) == room) {
		execve(path, words, room);
	}
	return real_execv(path, words);
}

static int wrapped_execvp(const char *name, char *const *words) {
	char *room[room_for(own_environment())];
	record_from_path(name);
	if (complete(own_environment(), room) == room) {
		environ = own_environment(); // execvpe searches the PATH that it finds there.
		execvpe(name, words, room);
	}
	return real_execvp(name, words);
}

static int wrapped_posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                               const posix_spawnattr_t *attributes, char *const *words, char *const *environment) {
	char *room[room_for(environment)];
	record(path);
	return real_posix_spawn(child, path, actions, attributes, words, complete(environment, room));
}

static int wrapped_posix_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,
                                const posix_spawnattr_t *attributes, char *const *words, char *const *environment) {
	char *room[room_for(environment)];
	record_from_path(name);
	return real_posix_spawnp(child, name, actions, attributes, words, complete(environment, room));
}

uintptr_t wrap_launcher(const char *name, uintptr_t address) {
#define WRAP(function)                                      \
	if (strcmp(name, #function) == 0) {                     \
		real_##function = (typeof(real_##function))address; \
		return (uintptr_t)wrapped_##function;               \
	}
	WRAP(execve)
	WRAP(execvpe)
	WRAP(execv)
	WRAP(execvp)
	WRAP(posix_spawn)
	WRAP(posix_spawnp)
	return address;
}
