#include <stdatomic.h>
#include <string.h>

// Output beyond this is dropped. The process's own output still has it.
enum { ROOM = 64 << 10 };

static char output[ROOM];
static size_t length;
// A spin lock, since a sanitizer may intercept any other.
static atomic_flag busy = ATOMIC_FLAG_INIT;

static void lock(void) {
	while (atomic_flag_test_and_set(&busy)) {}
}

static void unlock(void) { atomic_flag_clear(&busy); }

// Go's race detector defines this hook too, so a build with -race collects no reports.
#ifndef UNDER_RACE_DETECTOR
void __sanitizer_on_print(const char *text) {
	lock();
	while (*text && length < ROOM)
		output[length++] = *text++;
	unlock();
}
#endif

// ubsan_take_output gives the whole lines that have been printed since its last call.
const char *ubsan_take_output(void) {
	static char taken[ROOM + 1];
	lock();
	// An unfinished line waits for the next call, unless it has filled all the room.
	size_t whole = length;
	while (length < ROOM && whole > 0 && output[whole - 1] != '\n')
		whole--;
	memcpy(taken, output, whole);
	taken[whole] = 0;
	length -= whole;
	memmove(output, output + whole, length);
	unlock();
	return taken;
}
