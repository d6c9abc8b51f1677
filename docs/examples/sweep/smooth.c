#include <stdint.h>

void smooth(float *out, const float *in, int64_t n) {
  for (int64_t i = 0; i < n; i++) out[i] = ((i > 0 ? in[i - 1] : 0) + in[i] + (i + 1 < n ? in[i + 1] : 0)) / 3;
}
