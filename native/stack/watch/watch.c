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
#include "watch.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
static struct sigaction go_actions[NSIG];
static watch_config config;
static _Atomic pid_t watched;
static atomic_flag reporting = ATOMIC_FLAG_INIT;
static int samples[2];

int watch_halt_signal(void) { return SIGRTMAX - 5; }

static watch_sample sample_of(const ucontext_t *context) {
	watch_sample s = {.thread = syscall(SYS_gettid)};
#if defined(__x86_64__)
	static const int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
		REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
	for (size_t i = 0; i < COUNT(order); i++)
		s.registers[i] = context->uc_mcontext.gregs[order[i]];
	s.pc = context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
	memcpy(s.registers, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
	s.registers[31] = context->uc_mcontext.sp;
	s.pc = context->uc_mcontext.pc;
#endif
	s.woken = (int64_t)s.registers[0] == -EINTR;
	return s;
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), struct sigaction *previous) {
	struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
	sigfillset(&action.sa_mask);
	sigaction(signal, &action, previous);
}

static void on_halt(int signal, siginfo_t *info, void *context) {
	int saved = errno;
	watch_sample s = sample_of(context);
	sigset_t release;
	sigemptyset(&release);
	sigaddset(&release, signal);
	if (write(samples[1], &s, sizeof s) > 0)
		while (sigwaitinfo(&release, NULL) < 0) {}
	errno = saved;
}

// A process that has crashed must not go on to answer a step, or a peer.
static void halt_others(pid_t self) {
	static _Alignas(struct dirent64) char entries[4096];
	handle(watch_halt_signal(), on_halt, NULL);
	int folder = open("/proc/self/task", O_RDONLY | O_CLOEXEC);
	for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
		for (struct dirent64 *e = (void *)entries; (char *)e < entries + size; e = (void *)((char *)e + e->d_reclen)) {
			pid_t thread = 0;
			for (const char *digit = e->d_name; *digit >= '0'; digit++)
				thread = 10 * thread + *digit - '0';
			if (thread && thread != self)
				syscall(SYS_tgkill, watched, thread, watch_halt_signal());
		}
	}
	close(folder);
}

// announce tells at once that the process is dying, and of what.
static void announce(int signal) {
	char trace[] = "{\"Signal\":  }\n";
	trace[10] = signal > 9 ? '0' + signal / 10 : ' ';
	trace[11] = '0' + signal % 10;
	struct iovec line[] = {{(char *)config.marker, strlen(config.marker)}, {trace, strlen(trace)}};
	if (writev(STDERR_FILENO, line, COUNT(line))) {}
}

// run_reporter waits for it. Unlike fork, vfork runs no library's handlers and copies no memory.
static void run_reporter(int memory) {
	// It reads from /proc where a thread waits that takes no signal, which Yama allows only by leave.
	prctl(PR_SET_PTRACER, watched);
	pid_t reporter = vfork();
	if (reporter == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(samples[0], STDIN_FILENO);
		dup2(memory, WATCH_MEMORY_FD);
		for (int fd = WATCH_MEMORY_FD + 1; fd < 64; fd++)
			close(fd);
		execve("/proc/self/exe", config.argv, config.envp);
		_exit(127);
	}
	while (reporter > 0 && waitpid(reporter, NULL, 0) < 0 && errno == EINTR) {}
}

// report is called with all signals blocked. Only the first thread to come returns.
static void report(const watch_sample *s) {
	while (atomic_flag_test_and_set(&reporting))
		pause();
	// Whatever goes wrong from here on, the kernel ends the process in time.
	int timer;
	struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
	struct itimerspec limit = {.it_value.tv_sec = config.limit_s};
	if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) || syscall(SYS_timer_settime, timer, 0, &limit, NULL))
		return;
	// A leak of descriptors may be what it died of.
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur > 16)
		for (int i = 1; i <= 4; i++)
			close(files.rlim_cur - i);
	if (s->signal)
		announce(s->signal);
	if (pipe(samples) == 0 && write(samples[1], s, sizeof *s) > 0) {
		halt_others(s->thread);
		run_reporter(open("/proc/self/mem", O_RDONLY));
	}
	syscall(SYS_timer_delete, timer);
}

static void on_fatal(int number, siginfo_t *info, void *context) {
	watch_sample s = sample_of(context);
	int in_go = s.pc >= config.go_start && s.pc < config.go_end;
	int from_outside = info->si_code <= 0 && info->si_pid != watched;
	if (in_go || from_outside || getpid() != watched) {
		go_actions[number].sa_sigaction(number, info, context);
		return;
	}
	s.signal = number, s.code = info->si_code, s.address = info->si_code > 0 ? (uintptr_t)info->si_addr : 0;
	report(&s);
	if (!config.core)
		prctl(PR_SET_DUMPABLE, 0);
	// It arrives when this returns, so a core shows the crash and not the handler.
	signal(number, SIG_DFL);
	syscall(SYS_tgkill, watched, s.thread, number);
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
	watched = getpid();
#if defined(__x86_64__) || defined(__aarch64__)
	for (size_t i = 0; i < COUNT(fatal_signals); i++)
		handle(fatal_signals[i], on_fatal, &go_actions[fatal_signals[i]]);
#endif
}

// A thread that has run out of stack can take a signal only on a second one.
// Go gives its own threads that; the libraries' get it here.
enum { SIGNAL_STACK_SIZE = 64 << 10 };

typedef struct {
	void *(*run)(void *), *argument;
} thread_start;

static void drop_signal_stack(void *memory) {
	sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
	free(memory);
}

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
	thread_start *start = watched ? malloc(SIGNAL_STACK_SIZE) : NULL;
	if (!start)
		return create(thread, attributes, run, argument);
	*start = (thread_start){run, argument};
	int error = create(thread, attributes, run_thread, start);
	if (error)
		free(start);
	return error;
}
