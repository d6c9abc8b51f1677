// A child process that is not the runner's own image loads this library, so that its parent can see where it
// has crashed or hangs. As in watch.c, all that runs after a crash makes only system calls.
#define _GNU_SOURCE
#include "../signals.h"

static pid_t watched_pid;
static int sample_fd, halt_signal, dump_signal;

// report sends the thread's sample, has the child dump its own state, and sends one more byte. It never returns.
static void report(const watch_sample *s) {
	if (write(sample_fd, s, sizeof *s) > 0) {
		sigset_t dump;
		sigemptyset(&dump);
		sigaddset(&dump, dump_signal);
		sigprocmask(SIG_UNBLOCK, &dump, NULL);
		syscall(SYS_tgkill, watched_pid, s->thread, dump_signal);
		if (write(sample_fd, "", 1)) {} // The if silences the warning about an unused result.
	}
	for (;;)
		pause();
}

static void on_signal(int number, siginfo_t *info, void *context) {
	// A forked process has the handlers too, and nobody watches it.
	if (getpid() != watched_pid) {
		signal(number, SIG_DFL);
		raise(number);
		return;
	}
	watch_sample s = sample_of(context);
	if (number != halt_signal) {
		s.signal = number;
		s.code = info->si_code;
		s.address = info->si_code > 0 ? (uintptr_t)info->si_addr : 0;
	}
	report(&s);
}

// guest_watch installs the handlers. The child calls it again whenever a library may have replaced them.
__attribute__((visibility("default"))) void guest_watch(int samples, int halt, int dump) {
	watched_pid = getpid();
	sample_fd = samples;
	halt_signal = halt;
	dump_signal = dump;
	for (size_t i = 0; i < COUNT(fatal_signals); i++)
		set_handler(fatal_signals[i], on_signal, NULL);
	set_handler(halt_signal, on_signal, NULL);

	// A halt must wait for the end of a dump, or it would cut that short and show the dump's own frames.
	struct sigaction dumping;
	sigaction(dump_signal, NULL, &dumping);
	sigaddset(&dumping.sa_mask, halt_signal);
	sigaction(dump_signal, &dumping, NULL);
}
