#include <string.h>

struct span {
	float *data;
	long n;
};

// gather copies the spans to one, in order. It gives -1 if they do not fit.
int gather(struct span to, const struct span *from, int count) {
	long filled = 0;
	for (int i = 0; i < count; i++) {
		if (from[i].n > to.n - filled) {
			return -1;
		}
		memcpy(to.data + filled, from[i].data, from[i].n * sizeof(float));
		filled += from[i].n;
	}
	return 0;
}
