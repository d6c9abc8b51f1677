#include <assert.h>
#include <stdio.h>
#include <string.h>

void overruns(char *out, const char *in, long n) { memset(out, 0, n + 1); }
void underruns(char *out, const char *in, long n) { memcpy(out, in, n), out[-1] = 0; }
void changes_in(char *out, char *in, long n) { memcpy(out, in, n), in[5]++; }
void writes_nothing(char *out, const char *in, long n) {}

void crashes(char *out, const char *in, long n) {
  printf("last words");
  fflush(stdout);
  *(volatile char *)n = 0;
}

void crashes_in_libc(char *out, const char *in, long n) {
  memcpy(out, (void *)n, n);
}

void asserts(char *out, const char *in, long n) {
  assert(n < 0);
}

void hangs(char *out, const volatile char *in, long n) {
  for (;;) (void)*in;
}
