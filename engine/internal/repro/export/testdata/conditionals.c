// A library with the conditionals that C code ordinarily has. Each function gives another number in each branch.
#include <stdint.h>
#ifdef NEVER_DEFINED
#include <no/such/header.h>
#endif

#ifndef BASE
#define BASE 1
#endif

#define LEVEL 2

#define WIDTH 3

struct row {
	int cells[WIDTH];
	int unreached;
};

#ifdef FLAG
static int alternative(void) {
	return 10;
}

static int unreached(void) {
	return 0;
}
#else
static int alternative(void) {
	return 20;
}

static int unreached(void) {
	return 0;
}
#endif // FLAG

static int within_body(void) {
#  if LEVEL > 2
	return 100;
#  elif LEVEL == 2 && \
	defined(FLAG)
	return 200;
#  else
	return 300;
#  endif
}

#ifdef FLAG
static int unreached_with_two_heads(int n) {
#else
static int unreached_with_two_heads(long n) {
#endif
	return n + '{';
}

static int by_feature(void) {
#if USES_EXTRA
#ifdef FLAG
	return 1000;
#else
	return 2000;
#endif
#else
	return 3000;
#endif
}

static int by_feature_or_flag(void) {
#if USES_EXTRA // The compiler decides the other branches.
	return 10000;
#elif defined(FLAG)
	return 20000;
#else
	return 30000;
#endif
}

#if USES_EXTRA || defined(FLAG)
static const int by_expression = 100000;
#else
static const int by_expression = 200000;
#endif

static int called_by_public(void) {
	return BASE;
}

#if LEVEL == 2
int public_function(void) {
	return called_by_public();
}
#endif

#ifndef NEVER_DEFINED
static uint64_t sum(void) {
	return public_function() + alternative() + within_body() + by_feature() + by_feature_or_flag() + by_expression;
}
#endif
