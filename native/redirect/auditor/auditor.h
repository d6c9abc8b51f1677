// The auditor is a library that the dynamic loader asks before it loads any other: see rtld-audit(7).
// It lives in a namespace of its own, with its own C library, so the program sees none of its symbols.

#define _GNU_SOURCE
#include <link.h>

#define EXPORTED __attribute__((visibility("default")))

// ORDERS_VARIABLE holds lines: the file to record paths in, and then the path of each library to load.
#define ORDERS_VARIABLE "RUNNER_REDIRECT"

// record_file is the path that record appends to. It is NULL while the process is not redirected.
extern const char *_Atomic record_file;

// record tells the runner of a file that is loaded or executed.
void record(const char *path);

// remember_variables notes the variables that bring the auditor into a process.
void remember_variables(void);

// program_environ is the address of the program's own environ, or NULL until its main is about to run.
extern char ***program_environ;

// wrap_launcher gives the address to call in place of a function of the C library.
uintptr_t wrap_launcher(const char *name, uintptr_t address);

// make_room_for_tls may start the program again, with these arguments, to fit a library that it links to.
void make_room_for_tls(const struct link_map *library, char **arguments);
