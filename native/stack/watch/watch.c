// All that runs after a crash is here, and makes only system calls: the heap,
// the loader's lock and the Go runtime may be in any state.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include "signals.h"

// go_actions holds the Go runtime's handlers, which ours replace.
static struct sigaction go_actions[NSIG];
static watch_config config;
// watched_pid is 0 until watch_start. A forked child has the handlers too, but another pid.
static _Atomic pid_t watched_pid;
static atomic_flag reporting = ATOMIC_FLAG_INIT;
// sample_pipe carries the threads' samples to the reporter.
static int sample_pipe[2];

int watch_halt_signal(void) { return SIGRTMAX - 5; }

// on_halt sends the thread's sample, and waits for the same signal to come again.
static void on_halt(int signal, siginfo_t *info, void *context) {
	int saved_errno = errno;
	watch_sample s = sample_of(context);
	sigset_t release;
	sigemptyset(&release);
	sigaddset(&release, signal);
	if (write(sample_pipe[1], &s, sizeof s) > 0)
		while (sigwaitinfo(&release, NULL) < 0) {}
	errno = saved_errno;
}

// thread_id reads the name of an entry of /proc/self/task. It gives 0 for "." and "..".
static pid_t thread_id(const char *name) {
	pid_t id = 0;
	for (const char *digit = name; *digit >= '0'; digit++)
		id = 10 * id + *digit - '0';
	return id;
}

// halt_others halts every other thread. A process that has crashed must not go on to answer a step, or a peer.
static void halt_others(pid_t self) {
	set_handler(watch_halt_signal(), on_halt, NULL);
	// opendir would allocate, so the folder is read by system calls.
	static _Alignas(struct dirent64) char entries[4096];
	int folder = open("/proc/self/task", O_RDONLY | O_CLOEXEC);
	long size;
	while ((size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
		for (long offset = 0; offset < size;) {
			struct dirent64 *entry = (void *)(entries + offset);
			pid_t thread = thread_id(entry->d_name);
			if (thread && thread != self)
				syscall(SYS_tgkill, watched_pid, thread, watch_halt_signal());
			offset += entry->d_reclen;
		}
	}
	close(folder);
}

// announce prints a trace that holds only the signal, so that the parent knows at once that the process is dying.
static void announce(int signal) {
	// printf is not safe here, so the two digits are filled in directly.
	char trace[] = "{\"Signal\":  }\n";
	trace[10] = signal > 9 ? '0' + signal / 10 : ' ';
	trace[11] = '0' + signal % 10;
	struct iovec line[] = {{(char *)config.marker, strlen(config.marker)}, {trace, strlen(trace)}};
	if (writev(STDERR_FILENO, line, COUNT(line))) {} // The if silences the warning about an unused result.
}

// run_reporter starts the reporter and waits for it. memory is a descriptor of /proc/self/mem.
static void run_reporter(int memory) {
	// For a thread that takes no signal, the reporter reads /proc/PID/task/*/syscall, which Yama must be told to allow.
	prctl(PR_SET_PTRACER, watched_pid);
	// Unlike fork, vfork runs no library's handlers and copies no memory.
	pid_t reporter = vfork();
	if (reporter == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(sample_pipe[0], STDIN_FILENO);
		dup2(memory, WATCH_MEMORY_FD);
		for (int fd = WATCH_MEMORY_FD + 1; fd < 64; fd++)
			close(fd);
		execve("/proc/self/exe", config.argv, config.envp);
		_exit(127);
	}
	while (reporter > 0 && waitpid(reporter, NULL, 0) < 0 && errno == EINTR) {}
}

// start_kill_timer has the kernel end the process at the time limit. It gives 0 on success.
static int start_kill_timer(int *timer) {
	struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
	if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, timer) != 0)
		return -1;
	struct itimerspec limit = {.it_value.tv_sec = config.limit_s};
	return syscall(SYS_timer_settime, *timer, 0, &limit, NULL);
}

// free_descriptors closes the four highest descriptors, since a leak of descriptors may have caused the crash.
static void free_descriptors(void) {
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur <= 16)
		return;
	for (int i = 1; i <= 4; i++)
		close(files.rlim_cur - i);
}

// report halts the process and runs the reporter. The caller has blocked all signals.
// Only the first thread that calls it returns.
static void report(const watch_sample *s) {
	while (atomic_flag_test_and_set(&reporting))
		pause();
	// Whatever goes wrong from here on, the process ends in time.
	int timer;
	if (start_kill_timer(&timer) != 0)
		return;
	free_descriptors();
	if (s->signal)
		announce(s->signal);
	if (pipe(sample_pipe) == 0 && write(sample_pipe[1], s, sizeof *s) > 0) {
		halt_others(s->thread);
		run_reporter(open("/proc/self/mem", O_RDONLY));
	}
	syscall(SYS_timer_delete, timer);
}

static void on_fatal(int number, siginfo_t *info, void *context) {
	watch_sample s = sample_of(context);
	// Go's handler keeps the faults of Go code, the signals that other processes send, and forked children.
	int in_go = s.pc >= config.go_start && s.pc < config.go_end;
	int from_outside = info->si_code <= 0 && info->si_pid != watched_pid;
	if (in_go || from_outside || getpid() != watched_pid) {
		go_actions[number].sa_sigaction(number, info, context);
		return;
	}
	s.signal = number;
	s.code = info->si_code;
	s.address = info->si_code > 0 ? (uintptr_t)info->si_addr : 0;
	report(&s);
	if (!config.core)
		prctl(PR_SET_DUMPABLE, 0);
	// The signal arrives when this handler returns, so a core shows the crash and not the handler.
	signal(number, SIG_DFL);
	syscall(SYS_tgkill, watched_pid, s.thread, number);
}

void watch_hang(int status) {
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	report(&(watch_sample){.thread = syscall(SYS_gettid)});
	_exit(status);
}

void watch_start(watch_config given) {
	config = given;
	watched_pid = getpid();
#if defined(__x86_64__) || defined(__aarch64__)
	for (size_t i = 0; i < COUNT(fatal_signals); i++)
		set_handler(fatal_signals[i], on_fatal, &go_actions[fatal_signals[i]]);
#endif
}

// A thread that has run out of stack can take a signal only on a second stack.
// Go gives its own threads such a stack. The libraries' threads get theirs here.
enum { SIGNAL_STACK_SIZE = 64 << 10 };

typedef struct {
	void *(*run)(void *);
	void *argument;
} thread_start;

static void drop_signal_stack(void *memory) {
	sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
	free(memory);
}

// run_thread starts every thread. memory holds its thread_start, and then serves as its signal stack.
static void *run_thread(void *memory) {
	thread_start start = *(thread_start *)memory;
	sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SIGNAL_STACK_SIZE}, NULL);
	// A fault that is blocked kills without a handler.
	sigset_t faults;
	sigemptyset(&faults);
	for (size_t i = 0; i < COUNT(fatal_signals); i++)
		sigaddset(&faults, fatal_signals[i]);
	pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
	void *result;
	pthread_cleanup_push(drop_signal_stack, memory);
	result = start.run(start.argument);
	pthread_cleanup_pop(1);
	return result;
}

// The program's own definition comes before the C library's, for every library that it loads.
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
	static __typeof__(pthread_create) *_Atomic create;
	if (!create)
		create = dlsym(RTLD_NEXT, "pthread_create");
	thread_start *start = watched_pid ? malloc(SIGNAL_STACK_SIZE) : NULL;
	if (!start)
		return create(thread, attributes, run, argument);
	*start = (thread_start){run, argument};
	int error = create(thread, attributes, run_thread, start);
	if (error)
		free(start);
	return error;
}
