// The registers that say how a thread rounds, and whether it flushes denormal numbers to zero.
#include <fpu_control.h>

typedef struct {
	fpu_control_t fpu;
	unsigned sse;
} float_mode;

static inline float_mode current_float_mode(void) {
	float_mode now = {0};
	_FPU_GETCW(now.fpu);
#if defined(__x86_64__)
	now.sse = __builtin_ia32_stmxcsr();
#endif
	return now;
}

// swap_float_mode gives the thread the other mode, and leaves the thread's old mode in its place.
static inline void swap_float_mode(float_mode *other) {
	float_mode old = current_float_mode();
	_FPU_SETCW(other->fpu);
#if defined(__x86_64__)
	__builtin_ia32_ldmxcsr(other->sse);
#endif
	*other = old;
}
