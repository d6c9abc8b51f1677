// ---- Buffers ----

typedef struct buffer {
	uint8_t *bytes;
	size_t size;
	struct buffer *whole; // itself, unless it is a view
	_Atomic int users;    // requests and regions
	uint8_t *block;
	size_t block_size, front_guard, back_guard;
	uint64_t guard_seed;
	struct step made;
	bool freed;
	struct buffer *next;
} buffer;

struct fill {
	enum { SEEDED, CONSTANT, RISING, LITERAL } kind;
	uint64_t value;
	const char *data;
};

#define SEED(n) ((struct fill){SEEDED, n, NULL})

#define RANDOM SEED(1ull << 63 | step_number)

#define BYTE(n) ((struct fill){CONSTANT, n, NULL})

#define RAMP(n) ((struct fill){RISING, n, NULL})

#define BYTES(text) ((struct fill){LITERAL, 0, text})

static uint64_t splitmix(uint64_t state, uint64_t n) {
	uint64_t z = state + (n + 1) * 0x9e3779b97f4a7c15ull;
	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
	z = (z ^ z >> 27) * 0x94d049bb133111ebull;
	return z ^ z >> 31;
}

// Writes the bytes of a fill from an offset on, which 4096 divides.
static void generate(uint8_t *to, size_t size, struct fill f, size_t offset) {
	uint64_t page_key = 0;
	for (size_t i = 0; f.kind == SEEDED && i < size; i += 4) {
		if (i % 4096 == 0)
			page_key = splitmix(splitmix(f.value, 0), (offset + i) / 4096);
		uint32_t x = page_key + i % 4096 / 4 * 0x9e3779b9u;
		x = (x ^ x >> 16) * 0x21f0aaadu + (page_key >> 32);
		x = (x ^ x >> 15) * 0x735a2d97u;
		x ^= x >> 15;
		size - i < 4 ? memcpy(to + i, &x, size - i) : memcpy(to + i, &x, 4);
	}
	for (size_t i = 0; f.kind == RISING && i < size; i++)
		to[i] = f.value + i;
	if (f.kind == CONSTANT && size)
		memset(to, f.value, size);
	if (f.kind == LITERAL && size)
		memcpy(to, f.data + offset, size);
}

static void write_fill(buffer *b, struct fill f) { generate(b->bytes, b->size, f, 0); }

static void compare_bytes(const char *what, const uint8_t *actual, const uint8_t *expected, size_t size, size_t offset) {
	if (size == 0 || memcmp(actual, expected, size) == 0)
		return;
	size_t i = 0;
	while (i < size - 1 && actual[i] == expected[i])
		i++;
	fail(MISMATCH, "%s differs first at byte %zu: it is 0x%02x, expected 0x%02x", what, offset + i, actual[i], expected[i]);
}

static void compare_generated(const char *what, const uint8_t *actual, size_t size, struct fill f) {
	uint8_t page[4096];
	for (size_t at = 0; at < size; at += sizeof page) {
		size_t n = size - at < sizeof page ? size - at : sizeof page;
		generate(page, n, f, at);
		compare_bytes(what, actual + at, page, n, at);
	}
}

static void compare_with_fill(buffer *b, struct fill f) { compare_generated("the data", b->bytes, b->size, f); }

static void compare_buffers(buffer *actual, buffer *expected) { compare_bytes("the data", actual->bytes, expected->bytes, actual->size, 0); }

// Lets another process see a buffer's bytes.
static void show_buffer(buffer *b) {
	for (ssize_t at = 0, n; (size_t)at < b->size; at += n)
		must((n = pwrite(shared->scratch_fd, b->bytes + at, b->size - at, at)) > 0, "pwrite");
}

static void compare_with_shown(buffer *b) {
	uint8_t piece[1 << 16];
	for (ssize_t at = 0, n; (size_t)at < b->size; at += n) {
		must((n = pread(shared->scratch_fd, piece, b->size - at < sizeof piece ? b->size - at : sizeof piece, at)) > 0, "pread");
		compare_bytes("the data", b->bytes + at, piece, n, at);
	}
}

static void copy_buffer(buffer *to, buffer *from) {
	if (to->size)
		memmove(to->bytes, from->bytes, to->size);
}

// Gives a buffer between two guards.
static buffer *allocate(size_t size, size_t align, size_t guard) {
	size_t front = (guard + align - 1) / align * align, total = (align > 256 ? align - 256 : 0) + front + size + guard;
	void *block = NULL;
	if (total >= 128 << 10)
		block = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	else if (total > 0 && posix_memalign(&block, 256, total) != 0)
		block = MAP_FAILED;
	if (block == MAP_FAILED)
		fail(NO_MEMORY, "the system refused %zu bytes", total);
	buffer *b = zeroed(sizeof *b);
	*b = (buffer){.size = size, .whole = b, .block = block, .block_size = total, .front_guard = front, .back_guard = guard, .made = current};
	b->bytes = b->block + (-(uintptr_t)block & (align - 1)) + front;
	b->guard_seed = 1ull << 62 | step_number << 8;
	// A stray zero next to the buffer must show.
	do {
		b->guard_seed++;
		generate(b->bytes - front, front, SEED(b->guard_seed), 0);
		generate(b->bytes + size, guard, SEED(b->guard_seed), 0);
	} while (guard && (b->bytes[-1] == 0 || b->bytes[size] == 0));
	return b;
}

static buffer *view_of(buffer *of, size_t offset, size_t size) {
	buffer *b = zeroed(sizeof *b);
	*b = (buffer){.bytes = of->bytes + offset, .size = size, .whole = of->whole};
	return b;
}

static uint64_t element(buffer *b, size_t index, size_t width, bool is_signed) {
	uint64_t bits = 0, sign = 1ull << (8 * width - 1);
	memcpy(&bits, b->bytes + index * width, width);
	return is_signed ? (bits ^ sign) - sign : bits;
}

static void free_by_force(buffer *b) {
	b->freed = true;
	compare_generated("the guard in front of the buffer", b->bytes - b->front_guard, b->front_guard, SEED(b->guard_seed));
	compare_generated("the guard behind the buffer", b->bytes + b->size, b->back_guard, SEED(b->guard_seed));
	b->block_size >= 128 << 10 ? (void)munmap(b->block, b->block_size) : free(b->block);
}

static void free_buffer(buffer *b) {
	// A request may end a moment after its peer has seen it end.
	for (double end = now() + 0.25; b->users; usleep(1000))
		if (now() > end)
			fail(BUSY, "the buffer is in use");
	free_by_force(b);
}

// Those that were still in use when their round ended.
static buffer *lingering;

static void sweep_buffers(void) {
	for (buffer **link = &lingering, *b; (b = *link);) {
		if (b->users) {
			link = &b->next;
			continue;
		}
		*link = b->next;
		blame(&b->made);
		free_by_force(b);
	}
}

static void release_buffer(buffer *b) {
	if (b && !b->freed) {
		b->freed = true;
		b->next = lingering;
		lingering = b;
	}
	sweep_buffers();
}
