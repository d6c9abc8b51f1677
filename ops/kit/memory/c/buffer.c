// ---- Buffers ----

typedef struct buffer {
	uint8_t *bytes;
	size_t size;
	struct buffer *whole; // the buffer that a view looks into, or else this buffer
	_Atomic int users;    // the requests and regions that use it
	uint8_t *block;       // the allocation, with the guards
	size_t block_size, front_guard, back_guard;
	uint64_t guard_seed;
	struct step made; // the step that is blamed for a broken guard
	bool freed;
	struct buffer *next; // the next in the list of lingering buffers
} buffer;

struct fill {
	enum { SEEDED, CONSTANT, RISING, LITERAL } kind;
	uint64_t value;   // the seed, or the first byte
	const char *data; // the bytes of a literal fill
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

// Writes the runner's seeded bytes. Each page of 4096 bytes has a key, which is mixed with the place of each word.
static void generate_seeded(uint8_t *to, size_t size, uint64_t seed, size_t offset) {
	uint64_t page_key = 0;
	for (size_t i = 0; i < size; i += 4) {
		if (i % 4096 == 0)
			page_key = splitmix(splitmix(seed, 0), (offset + i) / 4096);
		uint32_t word = page_key + i % 4096 / 4 * 0x9e3779b9u;
		word = (word ^ word >> 16) * 0x21f0aaadu + (page_key >> 32);
		word = (word ^ word >> 15) * 0x735a2d97u;
		word ^= word >> 15;
		if (size - i >= 4)
			memcpy(to + i, &word, 4);
		else
			memcpy(to + i, &word, size - i);
	}
}

// Writes the bytes of a fill from offset on. The offset must be a multiple of 4096.
static void generate(uint8_t *to, size_t size, struct fill f, size_t offset) {
	if (size == 0)
		return;
	switch (f.kind) {
	case SEEDED:
		generate_seeded(to, size, f.value, offset);
		break;
	case RISING:
		for (size_t i = 0; i < size; i++)
			to[i] = f.value + i;
		break;
	case CONSTANT:
		memset(to, f.value, size);
		break;
	case LITERAL:
		memcpy(to, f.data + offset, size);
		break;
	}
}

static void write_fill(buffer *b, struct fill f) { generate(b->bytes, b->size, f, 0); }

// Fails at the first byte that differs. The message counts that byte from offset.
static void compare_bytes(const char *what, const uint8_t *actual, const uint8_t *wanted, size_t size, size_t offset) {
	if (size == 0 || memcmp(actual, wanted, size) == 0)
		return;
	size_t i = 0;
	while (i < size - 1 && actual[i] == wanted[i])
		i++;
	fail(MISMATCH, "%s differs first at byte %zu: it is 0x%02x, expected 0x%02x",
	     what, offset + i, actual[i], wanted[i]);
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

static void compare_buffers(buffer *actual, buffer *expected) {
	compare_bytes("the data", actual->bytes, expected->bytes, actual->size, 0);
}

// Writes a buffer to the scratch file, where another process can read it.
static void show_buffer(buffer *b) {
	size_t at = 0;
	while (at < b->size) {
		ssize_t written = pwrite(shared->scratch_fd, b->bytes + at, b->size - at, at);
		must(written > 0, "pwrite");
		at += written;
	}
}

// Compares a buffer with the bytes that another process has written to the scratch file.
static void compare_with_shown(buffer *b) {
	uint8_t piece[1 << 16];
	size_t at = 0;
	while (at < b->size) {
		size_t wanted = b->size - at < sizeof piece ? b->size - at : sizeof piece;
		ssize_t got = pread(shared->scratch_fd, piece, wanted, at);
		must(got > 0, "pread");
		compare_bytes("the data", b->bytes + at, piece, got, at);
		at += got;
	}
}

static void copy_buffer(buffer *to, buffer *from) {
	if (to->size)
		memmove(to->bytes, from->bytes, to->size);
}

// A block of at least this size is mapped, and a smaller block comes from the heap.
#define SMALLEST_MAPPED_BLOCK (128 << 10)

// Allocates bytes at an address that 256 divides.
static uint8_t *allocate_block(size_t size) {
	void *block = NULL;
	if (size >= SMALLEST_MAPPED_BLOCK)
		block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	else if (size > 0 && posix_memalign(&block, 256, size) != 0)
		block = MAP_FAILED;
	if (block == MAP_FAILED)
		fail(NO_MEMORY, "the system refused %zu bytes", size);
	return block;
}

// Allocates a buffer between two guards.
static buffer *allocate(size_t size, size_t align, size_t guard) {
	size_t most_padding = align > 256 ? align - 256 : 0;
	size_t front = (guard + align - 1) / align * align;
	size_t total = most_padding + front + size + guard;
	uint8_t *block = allocate_block(total);
	size_t padding = -(uintptr_t)block & (align - 1);
	buffer *b = zeroed(sizeof *b);
	b->bytes = block + padding + front;
	b->size = size;
	b->whole = b;
	b->block = block;
	b->block_size = total;
	b->front_guard = front;
	b->back_guard = guard;
	b->made = current;
	// A stray zero next to the buffer must show, so try seeds until neither neighbour is zero.
	b->guard_seed = 1ull << 62 | step_number << 8;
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

// Reads an integer of width bytes. A signed integer is extended to 64 bits.
static uint64_t element(buffer *b, size_t index, size_t width, bool is_signed) {
	uint64_t bits = 0;
	memcpy(&bits, b->bytes + index * width, width);
	uint64_t sign = 1ull << (8 * width - 1);
	return is_signed ? (bits ^ sign) - sign : bits;
}

// Checks a buffer's guards and frees its memory, even if it is in use.
static void free_by_force(buffer *b) {
	b->freed = true;
	struct fill pattern = SEED(b->guard_seed);
	compare_generated("the guard in front of the buffer", b->bytes - b->front_guard, b->front_guard, pattern);
	compare_generated("the guard behind the buffer", b->bytes + b->size, b->back_guard, pattern);
	if (b->block_size >= SMALLEST_MAPPED_BLOCK)
		munmap(b->block, b->block_size);
	else
		free(b->block);
}

static void free_buffer(buffer *b) {
	// A request may end a moment after its peer has seen it end.
	double deadline = now() + 0.25;
	while (b->users) {
		if (now() > deadline)
			fail(BUSY, "the buffer is in use");
		usleep(1000);
	}
	free_by_force(b);
}

// The buffers that were still in use when their round ended.
static buffer *lingering;

// Frees the lingering buffers that are no longer in use.
static void sweep_buffers(void) {
	buffer **link = &lingering;
	while (*link) {
		buffer *b = *link;
		if (b->users) {
			link = &b->next;
			continue;
		}
		*link = b->next;
		blame(&b->made);
		free_by_force(b);
	}
}

// Ends a buffer at the end of its round or case. Its memory is freed as soon as nothing uses it.
static void release_buffer(buffer *b) {
	if (b && !b->freed) {
		b->freed = true;
		b->next = lingering;
		lingering = b;
	}
	sweep_buffers();
}
