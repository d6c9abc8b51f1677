// A stand-in for libgdrapi, over "device" memory that is really the host's.
// It shares no declaration with the binding, so that each checks the other.
#include <assert.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(OLD)
enum { LIBRARY_MINOR = 3, DRIVER_MINOR = 2, PAGE = 65536 };
#elif defined(DMA_BUF)
enum { LIBRARY_MINOR = 6, DRIVER_MINOR = 0, PAGE = 4096 };
#else
enum { LIBRARY_MINOR = 5, DRIVER_MINOR = 4, PAGE = 65536 };
#endif

enum { BAR1 = 32 << 20 };

struct conn {
	int open, pins;
};

// Neither a pin nor a connection is ever freed, so that a late use is seen.
struct pin {
	struct conn *conn;
	uint64_t address, first_page, pages_size;
	char *mapping;
	size_t mapping_size;
};

typedef struct {
	unsigned long h;
} handle;

#define INFO_FIELDS \
	uint64_t va; \
	uint64_t mapped_size; \
	uint32_t page_size; \
	uint64_t tm_cycles; \
	uint32_t cycles_per_ms; \
	unsigned mapped : 1; \
	unsigned wc_mapping : 1;

struct info_v1 {
	INFO_FIELDS
};

struct info_v2 {
	INFO_FIELDS
	int mapping_type;
};

static uint64_t bar1_used;

static struct pin *live(handle h) {
	struct pin *p = (struct pin *)h.h;
	assert(p->conn && p->conn->open);
	return p;
}

struct conn *gdr_open(void) {
#ifdef CLOSED
	return NULL;
#endif
	struct conn *c = calloc(1, sizeof *c);
	c->open = 1;
	return c;
}

int gdr_close(struct conn *c) {
	assert(c->open && c->pins == 0);
	c->open = 0;
	return 0;
}

void gdr_runtime_get_version(int *major, int *minor) {
	*major = 2;
	*minor = LIBRARY_MINOR;
}

int gdr_driver_get_version(struct conn *c, int *major, int *minor) {
#ifdef DMA_BUF
	abort();
#endif
	assert(c->open);
	*major = 2;
	*minor = DRIVER_MINOR;
	return 0;
}

int gdr_pin_buffer(struct conn *c, unsigned long address, size_t size, uint64_t token, uint32_t space, handle *h) {
	assert(c->open);
	uint64_t first = address / PAGE * PAGE, end = (address + size + PAGE - 1) / PAGE * PAGE;
	if (!address || first == end || token || space)
		return EINVAL;
	if (bar1_used + (end - first) > BAR1)
		return ENOMEM;
	struct pin *p = malloc(sizeof *p);
	*p = (struct pin){.conn = c, .address = address, .first_page = first, .pages_size = end - first};
	bar1_used += p->pages_size;
	c->pins++;
	h->h = (unsigned long)p;
	return 0;
}

int gdr_unpin_buffer(struct conn *c, handle h) {
	struct pin *p = live(h);
	assert(p->conn == c && !p->mapping);
	bar1_used -= p->pages_size;
	c->pins--;
	p->conn = NULL;
	return 0;
}

static struct info_v2 describe(struct conn *c, handle h) {
	struct pin *p = live(h);
	assert(p->conn == c);
	struct info_v2 info = {p->first_page, p->pages_size, PAGE, UINT64_MAX, UINT32_MAX};
	if (p->mapping) {
		info.mapped = 1;
#if defined(COHERENT)
		info.mapping_type = 2;
#elif defined(UNCACHED)
		info.mapping_type = 3;
#else
		info.mapping_type = info.wc_mapping = 1;
#endif
	}
	return info;
}

int gdr_get_info(struct conn *c, handle h, struct info_v1 *info) {
#ifdef DMA_BUF
	return EBADF;
#endif
	struct info_v2 all = describe(c, h);
	memcpy(info, &all, sizeof *info);
	return 0;
}

#ifndef OLD
int gdr_get_info_v2(struct conn *c, handle h, struct info_v2 *info) {
	*info = describe(c, h);
	return 0;
}

int gdr_get_attribute(struct conn *c, int attribute, int *value) {
	assert(c->open);
	*value = 1;
	return attribute >= 1 && attribute <= (LIBRARY_MINOR >= 6 ? 3 : 2) ? 0 : EINVAL;
}
#endif

int gdr_map(struct conn *c, handle h, void **address, size_t size) {
	struct pin *p = live(h);
	assert(p->conn == c);
	if (p->mapping)
		return EAGAIN;
	if (p->address != p->first_page || size == 0 || size > p->pages_size)
		return EINVAL;
#ifdef DETACHED
	p->mapping = memcpy(aligned_alloc(PAGE, p->pages_size), (void *)p->address, size);
#else
	p->mapping = (char *)p->address;
#endif
	p->mapping_size = size;
	*address = p->mapping;
	return 0;
}

int gdr_unmap(struct conn *c, handle h, void *address, size_t size) {
	struct pin *p = live(h);
	if (!p->mapping)
		return EINVAL;
	assert(p->conn == c && address == p->mapping && size == p->mapping_size);
	p->mapping = NULL;
	return 0;
}

static int check_copy(handle h, const char *mapped, size_t size) {
	struct pin *p = live(h);
	if (!p->mapping)
		return EINVAL;
	assert(mapped >= p->mapping && mapped + size <= p->mapping + p->mapping_size);
	return 0;
}

int gdr_copy_to_mapping(handle h, void *mapped, const void *host, size_t size) {
	if (check_copy(h, mapped, size))
		return EINVAL;
#ifdef REPEATING
	for (size_t i = 0; i < size; i++)
		((char *)mapped)[i] = ((const char *)host)[i % 256];
#else
	memmove(mapped, host, size);
#endif
	return 0;
}

int gdr_copy_from_mapping(handle h, void *host, const void *mapped, size_t size) {
	if (check_copy(h, mapped, size))
		return EINVAL;
	memmove(host, mapped, size);
	return 0;
}
