// The reference for smooth.cu. Each element becomes the mean of itself and its two neighbours.
#include <stdint.h>

void smooth(float *out, const float *in, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    // A neighbour beyond either end counts as 0.
    const float left = i > 0 ? in[i - 1] : 0;
    const float right = i + 1 < n ? in[i + 1] : 0;
    out[i] = (left + in[i] + right) / 3;
  }
}
