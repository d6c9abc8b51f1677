// A library with a bug in each function. A comment names each line that a test looks for.
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define CALLED __attribute__((noinline))
// STAY keeps the compiler from turning the call before it into a jump, which would lose the caller's frame.
#define STAY __asm__ volatile("" ::: "memory")

static int *volatile nowhere;
static void (*volatile nothing)(void);
static volatile int zero, seven = 7;

CALLED static void store(void) { *nowhere = 1; } // store
void segfault(void) { store(); STAY; } // segfault

__attribute__((always_inline)) static inline void store_inline(void) { *nowhere = 2; } // store_inline
void inlined(void) { store_inline(); STAY; } // inlined

void null_call(void) { nothing(); STAY; } // null_call
void in_libc(void) { zero = strlen((char *)nowhere); } // in_libc
void illegal(void) { __builtin_trap(); } // illegal
void divide(void) { zero = seven / zero; } // divide
void aborts(void) { abort(); } // aborts
void raises(void) { raise(SIGSEGV); STAY; } // raises
void asserts(void) { assert(seven == 8); } // asserts

void bus(void) {
	volatile char *empty = mmap(NULL, 4096, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
	zero = *empty; // bus
}

CALLED void bugs_fatal(void) { abort(); }
void gives_up(void) { if (seven) bugs_fatal(); STAY; } // gives_up

CALLED void pong(int);

CALLED void ping(int depth) {
	volatile char room[200];
	room[0] = depth;
	if (seven)
		pong(depth + 1);
	zero = room[0];
}

CALLED void pong(int depth) {
	volatile char room[300];
	room[0] = depth;
	if (seven)
		ping(depth + 1);
	zero = room[0];
}

void overflow(void) { ping(0); STAY; }

static void *run(void *function) {
	((void (*)(void))function)();
	return NULL;
}

// spawn runs a function on a thread that starts with all signals blocked, as the threads of many libraries do.
static pthread_t spawn(void (*function)(void)) {
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	pthread_t thread;
	pthread_create(&thread, NULL, run, function);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}

void thread_segfault(void) { pthread_join(spawn(segfault), NULL); }
void thread_abort(void) { pthread_join(spawn(aborts), NULL); }
void thread_overflow(void) { pthread_join(spawn(overflow), NULL); }

void many_segfaults(void) {
	for (int i = 0; i < 8; i++)
		spawn(segfault);
	pause();
}

static void exit_thread(void) { pthread_exit(NULL); }
static void return_from_thread(void) {}

// threads_end has no bug: its threads end in both of the usual ways.
void threads_end(void) {
	for (int i = 0; i < 100; i++)
		pthread_join(spawn(i % 2 ? exit_thread : return_from_thread), NULL);
}

static void await_file(void) {
	while (access(getenv("BUGS_SIGNAL"), F_OK) != 0)
		usleep(1000);
	segfault();
	STAY;
}

// later crashes once the file that BUGS_SIGNAL names exists.
void later(void) { spawn(await_file); }

// The allocator aborts with its lock held.
void double_free(void) {
	void *volatile block = malloc(4096), *volatile fence = malloc(4096);
	free(block);
	free(block); // double_free
	free(fence);
}

void no_descriptors(void) {
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256});
	while (open("/dev/null", O_RDONLY) >= 0) {}
	segfault();
}

static void on_signal(int signal) { segfault(); STAY; }
void in_handler(void) {
	sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
	raise(SIGUSR2); // in_handler
	STAY;
}

void smashes(void) {
	memset(__builtin_frame_address(0), 0x41, 256);
	STAY;
}

// Each hang says when it has begun.
static void begin(void) { fputs("hanging\n", stderr); }

CALLED void poll_one(void) { for (int i = 0; i < 100; i++) zero = 0; }

CALLED void poll_clock(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
}

void spins(void) {
	begin();
	while (seven) {
		poll_one();
		poll_clock();
	}
}

void sleeps(void) { begin(); sleep(1000); STAY; } // sleeps

void deadlocks(void) {
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&lock);
	begin();
	pthread_mutex_lock(&lock); // deadlocks
	STAY;
}

void deaf(void) {
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	begin();
	pause(); // deaf
	STAY;
}

static void idle(void) { for (;;) pause(); }

void starts_idler(void) {
	pthread_t thread;
	pthread_create(&thread, NULL, run, idle);
}
