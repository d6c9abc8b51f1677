#ifndef RUNNER_WATCH_H
#define RUNNER_WATCH_H

#include <stdint.h>

// watch_sample is the state that a halted thread sends to the reporter.
typedef struct {
	int32_t thread;
	// signal, code and address are the crash's. For a hang, and in other threads, they are 0.
	int32_t signal, code;
	// woken says that halting the thread cut a wait short, so the thread would not go back to that wait.
	int32_t woken;
	uint64_t address, pc;
	// registers go by DWARF's numbers.
	uint64_t registers[32];
} watch_sample;

typedef struct {
	// go_start and go_end bound the code that Go compiled, whose faults are Go's to handle.
	uintptr_t go_start, go_end;
	// argv and envp start the reporter from this program's image.
	char **argv, **envp;
	// marker starts each line that holds a trace.
	const char *marker;
	// limit_s is how many seconds the process lives on to report.
	int limit_s;
	// core says that a crash may leave a core file.
	int core;
} watch_config;

// The reporter reads samples from standard input, and the process's memory from this descriptor.
enum { WATCH_MEMORY_FD = 3 };

// watch_start installs the handlers of the fatal signals.
void watch_start(watch_config config);
// watch_hang reports as a crash does, and exits.
void watch_hang(int status);
// watch_halt_signal gives the signal that halts a thread and makes it send a sample.
// Sent again, it releases the thread.
int watch_halt_signal(void);

#endif
