#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#if USES_THREADS
#include <pthread.h>
#endif

// ---- Taking turns ----
// Every thread walks through steps(), and does its own when the conductor says so.

enum {
	OK = 1 << 0, INVALID = 1 << 1, BUSY = 1 << 2, NO_MEMORY = 1 << 3, UNSUPPORTED = 1 << 4,
	STALE = 1 << 5, TRUNCATED = 1 << 6, CANCELED = 1 << 7, UNREACHABLE = 1 << 8, PEER_LOST = 1 << 9,
	DEVICE_FAULT = 1 << 10, MISMATCH = 1 << 11, TIMEOUT = 1 << 12, CRASH = 1 << 13,
};

static const char *name_of(int outcome) {
	static const char *const names[] = {"ok", "invalid", "busy", "no_memory", "unsupported", "stale", "truncated",
		"canceled", "unreachable", "peer_lost", "device_fault", "mismatch", "timeout", "crash"};
	return names[__builtin_ctz(outcome)];
}

struct step {
	int thread;
	const char *at, *op;
	double seconds; // 0 is SECONDS
	int outcomes;   // those that it may have; 0 is OK
	bool tidies;    // it is left out if its process is stopped
};

// What all processes see.
static struct shared {
	_Atomic long turn, asked[THREADS];
	int wake_fd[THREADS], done_fd, scratch_fd, outcome;
	pid_t pid[THREADS];
	_Atomic bool stopped[THREADS], killed[THREADS], idle[THREADS];
	ptrdiff_t owned[THREADS]; // the handle that has each thread, by its offset from here
	double limit;
	char where[1024], message[1024];
} *shared;

static int shared_fd;

static _Thread_local int self;

static _Thread_local struct step current;

static _Thread_local long step_number;

static _Thread_local double deadline;

static _Thread_local jmp_buf failed;

static void steps(void);

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

// For what is no fault of the library under test.
static void must(bool holds, const char *what) {
	if (!holds) {
		perror(what);
		_exit(2);
	}
}

static void *zeroed(size_t size) {
	void *memory = calloc(1, size);
	must(memory, "calloc");
	return memory;
}

static void blame(const struct step *s) { snprintf(shared->where, sizeof shared->where, "%s at %s", s->op, s->at); }

// Ends the step.
static _Noreturn __attribute__((format(printf, 2, 3))) void fail(int outcome, const char *format, ...) {
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(shared->message, sizeof shared->message, format, arguments);
	va_end(arguments);
	shared->outcome = outcome;
	longjmp(failed, 1);
}

static void expect(const char *field, uint64_t actual, uint64_t expected) {
	if (actual != expected)
		fail(MISMATCH, "%s is %" PRIu64 ", expected %" PRIu64, field, actual, expected);
}

static void wake(int thread) { eventfd_write(shared->wake_fd[thread], 1); }

// Sleeps until this thread is woken, a descriptor (or -1) is readable, or the time is up.
static void doze(int fd, double seconds) {
	struct pollfd fds[] = {{shared->wake_fd[self], POLLIN, 0}, {fd, POLLIN, 0}};
	eventfd_t count;
	if (ppoll(fds, 2, &(struct timespec){seconds, (seconds - (long)seconds) * 1e9}, NULL) > 0 && fds[0].revents)
		eventfd_read(fds[0].fd, &count);
}

// What this thread does between its steps, if anything.
static _Thread_local void (*background)(void);

static void await_turn(long number) {
	while (shared->asked[self] < number) {
		shared->idle[self] = true;
		background ? background() : doze(-1, 60);
	}
}

static void *serve(void *thread) {
	self = (intptr_t)thread;
	steps();
	await_turn(LONG_MAX);
	return NULL;
}

static _Noreturn void conclude(int status) {
	for (int t = 0; t < THREADS; t++)
		if (shared->pid[t] && !shared->killed[t])
			kill(shared->pid[t], SIGKILL);
	while (wait(NULL) > 0)
		continue;
	exit(status);
}

static _Noreturn void report(int outcome, const char *message) {
	printf("\nFAIL: %s in %s: %s\n", name_of(outcome), shared->where, message);
	conclude(1);
}

static void look_for_deaths(void) {
	char text[512];
	for (int t = 0, status; t < THREADS; t++) {
		if (!shared->pid[t] || shared->killed[t] || waitpid(shared->pid[t], &status, WNOHANG) <= 0)
			continue;
		shared->killed[t] = true;
		if (WIFSIGNALED(status))
			snprintf(text, sizeof text, "the process %.200s died of signal %d (%s)", threads[t].name, WTERMSIG(status), strsignal(WTERMSIG(status)));
		else
			snprintf(text, sizeof text, "the process %.200s exited with status %d", threads[t].name, WEXITSTATUS(status));
		report(CRASH, text);
	}
}

// A process that has crashed may still be printing its stack, so each thread must show that it lives.
static void call_the_roll(void) {
	double end = now() + 3;
	for (int t = 1; t < THREADS; t++) {
		int process = threads[t].process;
		shared->idle[t] = !shared->pid[process] || shared->killed[process] || shared->stopped[process];
		for (wake(t); !shared->idle[t] && now() < end; usleep(1000))
			look_for_deaths();
	}
	look_for_deaths();
}

// Waits for a thread to say that it is done. One that is stuck in a call cannot.
static void await_answer(double end) {
	eventfd_t count;
	while (poll(&(struct pollfd){shared->done_fd, POLLIN, 0}, 1, 20) <= 0) {
		look_for_deaths();
		if (now() > end + 4)
			report(TIMEOUT, "the process gives no answer");
	}
	eventfd_read(shared->done_fd, &count);
}

// A process is this program again, since libraries read their variables as they load.
static void start_process(int process) {
	if (shared->pid[process])
		return;
	pid_t conductor = getpid(), pid = fork();
	must(pid >= 0, "fork");
	if (pid == 0) {
		must(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == conductor, "prctl");
		for (const char *const *v = threads[process].variables; *v; v++)
			must((strchr(*v, '=') ? putenv((char *)*v) : unsetenv(*v)) == 0, *v);
		char role[32];
		snprintf(role, sizeof role, "%d,%d", process, shared_fd);
		execl("/proc/self/exe", threads[process].name, "--process", role, (char *)NULL);
		must(false, "exec");
	}
	shared->pid[process] = pid;
	await_answer(now() + 30);
}

static void judge(void) {
	int allowed = current.outcomes ? current.outcomes : OK;
	shared->turn = 0;
	if (shared->outcome & allowed)
		return;
	usleep(100000); // A death shows a moment after what it does to its peers.
	call_the_roll();
	if (shared->outcome != OK)
		report(shared->outcome, shared->message);
	snprintf(shared->message, sizeof shared->message, "it succeeded, but %s was expected", name_of(allowed));
	report(MISMATCH, shared->message);
}

static void set_deadline(void) {
	deadline = now() + (current.seconds ? current.seconds : SECONDS);
	if (shared->limit && shared->limit < deadline)
		deadline = shared->limit;
}

// Reports whether this thread is to do the step.
static bool begin(struct step s) {
	current = s;
	step_number++;
	if (self != CONDUCTOR) {
		if (s.thread != self)
			return false;
		await_turn(step_number);
		set_deadline();
		return shared->asked[self] == step_number;
	}
	int process = threads[s.thread].process;
	blame(&s);
	shared->outcome = OK;
	shared->turn = step_number;
	if (s.thread != CONDUCTOR && !(s.tidies && shared->stopped[process])) {
		start_process(process);
		set_deadline();
		shared->asked[s.thread] = step_number;
		wake(s.thread);
		await_answer(deadline);
		judge();
	}
	return s.thread == CONDUCTOR;
}

static bool finish(void) {
	self == CONDUCTOR ? judge() : (void)eventfd_write(shared->done_fd, 1);
	return false;
}

#define STEP(...) \
	for (bool mine = begin((struct step){.thread = __VA_ARGS__}); mine; mine = finish()) \
		if (setjmp(failed) == 0)

// Bounds the steps of a block, and gives the bound of the one around it.
static double start_limit(double seconds) {
	double outer = shared->limit;
	if (self == CONDUCTOR && (!outer || now() + seconds < outer))
		shared->limit = now() + seconds;
	return outer;
}

static void end_limit(double outer) {
	bool late = now() >= shared->limit;
	shared->limit = outer;
	if (late)
		fail(TIMEOUT, "the time that timeout gives is up");
}

static void sleep_for(double seconds) {
	double outer = start_limit(current.seconds ? current.seconds : seconds + 1e6), end = now() + seconds;
	for (double left; (left = (end < shared->limit ? end : shared->limit) - now()) > 0;)
		doze(-1, left);
	end_limit(outer);
}

static void signal_process(int process, int number) {
	start_process(process);
	look_for_deaths();
	must(kill(shared->pid[process], number) == 0, "kill");
	if (number == SIGKILL || (number == SIGSTOP && !shared->stopped[process])) {
		siginfo_t info;
		must(waitid(P_PID, shared->pid[process], &info, WEXITED | (number == SIGKILL ? 0 : WSTOPPED | WNOWAIT)) == 0, "waitid");
	}
	shared->stopped[process] = number == SIGSTOP;
	shared->killed[process] = number == SIGKILL;
}

// Maps what all processes see, and gives the room for the handles in it.
static void *share(int argc, char **argv, size_t handles) {
	if (argc == 3 && strcmp(argv[1], "--process") == 0)
		must(sscanf(argv[2], "%d,%d", &self, &shared_fd) == 2, "--process");
	else
		must((shared_fd = memfd_create("steps", 0)) >= 0 && ftruncate(shared_fd, sizeof *shared + handles) == 0, "memfd");
	shared = mmap(NULL, sizeof *shared + handles, PROT_READ | PROT_WRITE, MAP_SHARED, shared_fd, 0);
	must(shared != MAP_FAILED, "mmap");
	return shared + 1;
}

static _Noreturn void play(void) {
	if (self != CONDUCTOR) {
		signal(SIGPIPE, SIG_IGN);
		setvbuf(stdout, NULL, _IOLBF, 0);
#if USES_THREADS
		pthread_t other;
		for (intptr_t t = self + 1; t < THREADS; t++)
			if (threads[t].process == self)
				must(pthread_create(&other, NULL, serve, (void *)t) == 0, "pthread_create");
#endif
		eventfd_write(shared->done_fd, 1);
		serve((void *)(intptr_t)self);
	}
	signal(SIGCHLD, SIG_DFL);
	for (int t = 0; t < THREADS; t++)
		must((shared->wake_fd[t] = eventfd(0, 0)) >= 0, "eventfd");
	must((shared->done_fd = eventfd(0, 0)) >= 0 && (shared->scratch_fd = memfd_create("scratch", 0)) >= 0, "eventfd");
	steps();
	call_the_roll();
	puts("PASS");
	conclude(0);
}
