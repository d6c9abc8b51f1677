// This process runs without the auditor, so it wraps the functions that start a program itself: the loader binds
// a library's calls to the program's functions before the C library's. While a session is inherited, they act
// as the auditor's wrappers do. system and popen need no wrapper, since their shell gets the process's variables.

#define record inherit_record
#define record_file inherit_record_file
#define remember_variables inherit_remember_variables
#define program_environ inherit_program_environ
#define wrap_launcher inherit_wrap_launcher
#include "auditor/launch.c"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdbool.h>

void inherit_begin(const char *file) {
	remember_variables();
	record_file = file;
}

void inherit_end(void) { record_file = NULL; }

// find_real_functions runs before main, since dlsym is not safe after a vfork.
__attribute__((constructor)) static void find_real_functions(void) {
	static const char *const names[] = {"execvpe", "execv", "execvp", "posix_spawn", "posix_spawnp", "execve"};
	for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
		wrap_launcher(names[i], (uintptr_t)dlsym(RTLD_NEXT, names[i]));
	}
}

static bool is_redirected(const char *program) {
	// A preloaded library's constructor runs before ours.
	if (real_execve == NULL) {
		find_real_functions();
	}
	// The process starts its own image to report a crash.
	return record_file != NULL && strcmp(program, "/proc/self/exe") != 0;
}

// LAUNCHER chooses between the wrapper of a function and the C library's function.
#define LAUNCHER(function, program) (is_redirected(program) ? wrapped_##function : real_##function)

int execve(const char *path, char *const words[], char *const environment[]) {
	return LAUNCHER(execve, path)(path, words, environment);
}

int execvpe(const char *name, char *const words[], char *const environment[]) {
	return LAUNCHER(execvpe, name)(name, words, environment);
}

int execv(const char *path, char *const words[]) { return LAUNCHER(execv, path)(path, words); }

int execvp(const char *name, char *const words[]) { return LAUNCHER(execvp, name)(name, words); }

int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const words[], char *const environment[]) {
	return LAUNCHER(posix_spawn, path)(child, path, actions, attributes, words, environment);
}

int posix_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const words[], char *const environment[]) {
	return LAUNCHER(posix_spawnp, name)(child, name, actions, attributes, words, environment);
}

// exec_list serves execl and its kin, which take the words as arguments that end with NULL.
// If has_environment is set, an environment follows that NULL.
static int exec_list(typeof(execve) *exec, const char *program, const char *first, va_list rest, bool has_environment) {
	size_t count = 1;
	va_list counting;
	va_copy(counting, rest);
	while (va_arg(counting, char *) != NULL) {
		count++;
	}
	va_end(counting);

	char *words[count + 1];
	words[0] = (char *)first;
	for (size_t i = 1; i <= count; i++) {
		words[i] = va_arg(rest, char *);
	}
	return exec(program, words, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_LAUNCHER(function, exec, has_environment)                \
	int function(const char *program, const char *first, ...) {              \
		va_list rest;                                                        \
		va_start(rest, first);                                               \
		int result = exec_list(exec, program, first, rest, has_environment); \
		va_end(rest);                                                        \
		return result;                                                       \
	}

DEFINE_LIST_LAUNCHER(execl, execve, /* has_environment */ false)
DEFINE_LIST_LAUNCHER(execle, execve, /* has_environment */ true)
DEFINE_LIST_LAUNCHER(execlp, execvpe, /* has_environment */ false)
