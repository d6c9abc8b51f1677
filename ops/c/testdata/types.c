#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SAME(name, type) \
  type same_##name(type x) { return x; }
SAME(bool, bool)
SAME(int8, int8_t)
SAME(uint8, uint8_t)
SAME(int16, int16_t)
SAME(uint16, uint16_t)
SAME(int32, int32_t)
SAME(uint32, uint32_t)
SAME(int64, int64_t)
SAME(uint64, uint64_t)
SAME(fp32, float)
SAME(fp64, double)
SAME(pointer, void *)

// More of each class than there are registers, each with a weight of its own.
double spilled(int8_t a, float b, int16_t c, double d, int32_t e, float f, int64_t g, double h, int8_t i, float j,
               int16_t k, double l, int8_t m, float n, int32_t o, double p, int64_t q, float r, uint8_t s, double t) {
  double all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t}, sum = 0;
  for (int at = 0; at < 20; at++) sum += (at + 1) * all[at];
  return sum;
}

double sum(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count--) sum += va_arg(list, double);
  va_end(list);
  return sum;
}

// The C library has a function of this name too.
__attribute__((noinline)) int index(int x) { return x + 1; }
int calls_index(int x) { return index(x); }

int chatters(void) {
  for (int i = 0; i < 20000; i++) printf("\1\2 line %d\n", i);
  return getchar();
}
