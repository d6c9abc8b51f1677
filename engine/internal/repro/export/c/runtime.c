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
// The first process is the conductor: it starts the other processes, gives out the turns and judges each step.
// Every thread walks through steps(), and carries out its own steps when the conductor gives it the turn.

// How a step can end. Each outcome is one bit, so that a step can allow several.
enum {
	OK = 1 << 0, INVALID = 1 << 1, BUSY = 1 << 2, NO_MEMORY = 1 << 3, UNSUPPORTED = 1 << 4,
	STALE = 1 << 5, TRUNCATED = 1 << 6, CANCELED = 1 << 7, UNREACHABLE = 1 << 8, PEER_LOST = 1 << 9,
	DEVICE_FAULT = 1 << 10, MISMATCH = 1 << 11, TIMEOUT = 1 << 12, CRASH = 1 << 13, EXCEPTION = 1 << 14,
};

// Gives the name of an outcome, or of the first of several.
static const char *name_of(int outcome) {
	static const char *const names[] = {"ok", "invalid", "busy", "no_memory", "unsupported", "stale", "truncated",
		"canceled", "unreachable", "peer_lost", "device_fault", "mismatch", "timeout", "crash", "exception"};
	return names[__builtin_ctz(outcome)];
}

struct step {
	int thread;
	const char *at; // the file and line in the scenario
	const char *op;
	double seconds; // the time limit; 0 means SECONDS
	int outcomes;   // the outcomes that the step may have; 0 means OK
	bool tidies;    // the step only cleans up, and is left out if its process is stopped
};

// The state that all processes share. A process has the index of its first thread.
static struct shared {
	_Atomic long turn;           // the number of the step under way, or 0
	_Atomic long asked[THREADS]; // the number of the latest step that each thread was given
	int wake_fd[THREADS];        // wakes a thread for its turn
	int done_fd;                 // tells the conductor that a thread has finished its step
	int scratch_fd;              // a file in memory, by which processes pass bytes to each other
	pid_t pid[THREADS];
	_Atomic bool stopped[THREADS], killed[THREADS];
	_Atomic bool idle[THREADS];  // set by each thread while it waits for a turn
	ptrdiff_t owned[THREADS];    // the handle that owns each thread, by its offset from this struct
	double limit;                // the deadline of the blocks around the step, or 0
	int outcome;                 // how the step under way has ended
	char where[1024];            // the step to blame for a failure
	char message[1024];
} *shared;

static int shared_fd;

// The index of this thread.
static _Thread_local int self;

// The step that this thread has come to.
static _Thread_local struct step current;

static _Thread_local long step_number;

static _Thread_local double deadline;

// Where fail() goes to leave the step.
static _Thread_local jmp_buf failed;

static void steps(void);

// Gives the time in seconds.
static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

// Exits on an error that is no fault of the library under test.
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

// Chooses the step that a failure names.
static void blame(const struct step *s) {
	snprintf(shared->where, sizeof shared->where, "%s at %s", s->op, s->at);
}

// Ends the step with a failure.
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

static void wake(int thread) {
	eventfd_write(shared->wake_fd[thread], 1);
}

// Sleeps until this thread is woken, a descriptor (or -1) is readable, or the time is up.
static void doze(int fd, double seconds) {
	int wake_fd = shared->wake_fd[self];
	struct pollfd fds[] = {{wake_fd, POLLIN, 0}, {fd, POLLIN, 0}};
	struct timespec span = {.tv_sec = seconds, .tv_nsec = (seconds - (long)seconds) * 1e9};
	eventfd_t count;
	if (ppoll(fds, 2, &span, NULL) > 0 && fds[0].revents)
		eventfd_read(wake_fd, &count);
}

// The work of this thread between its steps, or NULL.
static _Thread_local void (*background)(void);

// Waits until the conductor has given this thread the step with that number, or a later step.
static void await_turn(long number) {
	while (shared->asked[self] < number) {
		shared->idle[self] = true;
		if (background)
			background();
		else
			doze(-1, 60);
	}
}

// The life of every thread except the conductor. After its last step, a thread waits to be killed.
static void *serve(void *thread) {
	self = (intptr_t)thread;
	steps();
	await_turn(LONG_MAX);
	return NULL;
}

// Kills the other processes, and exits.
static _Noreturn void conclude(int status) {
	for (int t = 0; t < THREADS; t++)
		if (shared->pid[t] && !shared->killed[t])
			kill(shared->pid[t], SIGKILL);
	while (wait(NULL) > 0)
		continue;
	exit(status);
}

// Prints the verdict of a program that has failed, and exits.
static _Noreturn void report(int outcome, const char *message) {
	printf("\nFAIL: %s in %s: %s\n", name_of(outcome), shared->where, message);
	conclude(1);
}

// Reports a process that has ended although no step has killed it.
static void look_for_deaths(void) {
	for (int t = 0; t < THREADS; t++) {
		int status;
		bool should_live = shared->pid[t] && !shared->killed[t];
		if (!should_live || waitpid(shared->pid[t], &status, WNOHANG) <= 0)
			continue;
		shared->killed[t] = true;
		char text[512];
		if (WIFSIGNALED(status))
			snprintf(text, sizeof text, "the process %.200s died of signal %d (%s)",
				threads[t].name, WTERMSIG(status), strsignal(WTERMSIG(status)));
		else
			snprintf(text, sizeof text, "the process %.200s exited with status %d",
				threads[t].name, WEXITSTATUS(status));
		report(CRASH, text);
	}
}

// A process that has crashed may still be printing its stack, so each thread must show that it lives.
static void call_the_roll(void) {
	double end = now() + 3;
	for (int t = 1; t < THREADS; t++) {
		int process = threads[t].process;
		bool excused = !shared->pid[process] || shared->killed[process] || shared->stopped[process];
		shared->idle[t] = excused;
		wake(t);
		while (!shared->idle[t] && now() < end) {
			look_for_deaths();
			usleep(1000);
		}
	}
	look_for_deaths();
}

// Waits for a thread to say that it is done. A thread reports its own timeout, unless it is stuck in a call.
static void await_answer(double end) {
	struct pollfd done = {shared->done_fd, POLLIN, 0};
	while (poll(&done, 1, 20) <= 0) {
		look_for_deaths();
		if (now() > end + 4)
			report(TIMEOUT, "the process gives no answer");
	}
	eventfd_t count;
	eventfd_read(shared->done_fd, &count);
}

// Turns a forked child into one of the processes.
// It executes this program again, since libraries read their variables as they load.
static void become_process(int process, pid_t conductor) {
	must(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "prctl");
	must(getppid() == conductor, "prctl");
	for (const char *const *variable = threads[process].variables; *variable; variable++) {
		if (strchr(*variable, '='))
			must(putenv((char *)*variable) == 0, *variable);
		else
			must(unsetenv(*variable) == 0, *variable);
	}
	char role[32];
	snprintf(role, sizeof role, "%d,%d", process, shared_fd);
	execl("/proc/self/exe", threads[process].name, "--process", role, (char *)NULL);
	must(false, "exec");
}

// Starts a process, unless it has been started, and waits until it is ready.
static void start_process(int process) {
	if (shared->pid[process])
		return;
	pid_t conductor = getpid();
	pid_t pid = fork();
	must(pid >= 0, "fork");
	if (pid == 0)
		become_process(process, conductor);
	shared->pid[process] = pid;
	await_answer(now() + 30);
}

// Ends the program unless the step has had an outcome that it allows.
static void judge(void) {
	int allowed = current.outcomes ? current.outcomes : OK;
	shared->turn = 0;
	if (shared->outcome & allowed)
		return;
	// A crash may be the true cause, and shows a moment after its effects on the peers.
	usleep(100000);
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

// Has another thread carry out the current step, and judges the outcome.
static void give_turn(int thread) {
	int process = threads[thread].process;
	if (current.tidies && shared->stopped[process])
		return;
	start_process(process);
	set_deadline();
	shared->asked[thread] = step_number;
	wake(thread);
	await_answer(deadline);
	judge();
}

// Comes to a step, and reports whether this thread is to carry it out now.
static bool begin(struct step s) {
	current = s;
	step_number++;
	if (self == CONDUCTOR) {
		blame(&s);
		shared->outcome = OK;
		shared->turn = step_number;
		if (s.thread != CONDUCTOR)
			give_turn(s.thread);
		return s.thread == CONDUCTOR;
	}
	if (s.thread != self)
		return false;
	await_turn(step_number);
	set_deadline();
	// A later number means that the conductor has left this step out.
	return shared->asked[self] == step_number;
}

// Ends a step that this thread has carried out. It gives false, which ends the loop of STEP.
static bool finish(void) {
	if (self == CONDUCTOR)
		judge();
	else
		eventfd_write(shared->done_fd, 1);
	return false;
}

// Runs the block that follows it at most once, and only on the step's thread. The arguments fill a struct step.
#define STEP(...) \
	for (bool mine = begin((struct step){.thread = __VA_ARGS__}); mine; mine = finish()) \
		if (setjmp(failed) == 0)

// Gives the steps of a block a deadline, and returns the deadline of the blocks around it.
static double start_limit(double seconds) {
	double outer = shared->limit;
	if (self == CONDUCTOR && (!outer || now() + seconds < outer))
		shared->limit = now() + seconds;
	return outer;
}

// Ends a block. It fails if the block's deadline has passed.
static void end_limit(double outer) {
	bool late = now() >= shared->limit;
	shared->limit = outer;
	if (late)
		fail(TIMEOUT, "the time that timeout gives is up");
}

// Only a timeout of the step, or of a block around it, cuts a sleep short.
static void sleep_for(double seconds) {
	double no_limit = seconds + 1e6;
	double outer = start_limit(current.seconds ? current.seconds : no_limit);
	double end = now() + seconds;
	if (shared->limit < end)
		end = shared->limit;
	for (double left = end - now(); left > 0; left = end - now())
		doze(-1, left);
	end_limit(outer);
}

// Sends a process a signal, and waits until the process has died or stopped.
static void signal_process(int process, int number) {
	start_process(process);
	look_for_deaths();
	pid_t pid = shared->pid[process];
	must(kill(pid, number) == 0, "kill");
	siginfo_t info;
	if (number == SIGKILL)
		must(waitid(P_PID, pid, &info, WEXITED) == 0, "waitid");
	else if (number == SIGSTOP && !shared->stopped[process])
		must(waitid(P_PID, pid, &info, WEXITED | WSTOPPED | WNOWAIT) == 0, "waitid");
	shared->stopped[process] = number == SIGSTOP;
	shared->killed[process] = number == SIGKILL;
}

// Maps the memory that all processes share, and gives the room for the handles in it.
static void *share(int argc, char **argv, size_t handles_size) {
	size_t size = sizeof *shared + handles_size;
	bool started_by_conductor = argc == 3 && strcmp(argv[1], "--process") == 0;
	if (started_by_conductor) {
		must(sscanf(argv[2], "%d,%d", &self, &shared_fd) == 2, "--process");
	} else {
		shared_fd = memfd_create("steps", 0);
		must(shared_fd >= 0, "memfd");
		must(ftruncate(shared_fd, size) == 0, "memfd");
	}
	shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, shared_fd, 0);
	must(shared != MAP_FAILED, "mmap");
	return shared + 1;
}

// Starts the other threads of this process, tells the conductor that it is ready, and serves as its first thread.
static void serve_process(void) {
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

// Opens the descriptors that every process inherits from the conductor.
static void open_shared_descriptors(void) {
	for (int t = 0; t < THREADS; t++) {
		shared->wake_fd[t] = eventfd(0, 0);
		must(shared->wake_fd[t] >= 0, "eventfd");
	}
	shared->done_fd = eventfd(0, 0);
	must(shared->done_fd >= 0, "eventfd");
	shared->scratch_fd = memfd_create("scratch", 0);
	must(shared->scratch_fd >= 0, "memfd");
}

// Takes this process through the case.
static _Noreturn void play(void) {
	if (self != CONDUCTOR)
		serve_process(); // This never returns.
	signal(SIGCHLD, SIG_DFL);
	open_shared_descriptors();
	steps();
	call_the_roll();
	puts("PASS");
	conclude(0);
}
