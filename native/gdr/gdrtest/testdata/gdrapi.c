// A stand-in for libgdrapi, over "device" memory that is really the host's.
// It shares no declaration with the binding, so that each checks the other.
#include <assert.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(OLD)
enum { LIBRARY_MINOR = 3, DRIVER_MINOR = 2, PAGE = 65536 };
#define UNROUNDED
#elif defined(UNROUNDED) || defined(STRICT_LENGTH)
enum { LIBRARY_MINOR = 4, DRIVER_MINOR = 4, PAGE = 65536 };
#elif defined(DMA_BUF)
enum { LIBRARY_MINOR = 6, DRIVER_MINOR = 0, PAGE = 4096 };
#else
enum { LIBRARY_MINOR = 5, DRIVER_MINOR = 4, PAGE = 65536 };
#endif

// What a failed pin returns: in dma-buf mode a CUresult, and otherwise an errno.
#ifdef DMA_BUF
enum { PIN_INVALID = 1, PIN_FULL = 2, PIN_NO_RDMA = 801 };
#else
enum { PIN_INVALID = EINVAL, PIN_FULL = ENOMEM, PIN_NO_RDMA = EINVAL };
#endif

enum { BAR1 = 32 << 20, HOST_PAGE = 4096 };

// A pin as the driver knows it. The library names it by its number.
struct region {
	struct region *older;
	uint64_t number, address, first_page, length, pages_size;
	int mapped;
};

struct conn {
	int open;
	struct region *newest;
	uint64_t next_number;
};

// Nothing is ever freed, so that a late use is seen.
struct pin {
	struct conn *conn;
	uint64_t number;
	struct region *mapped;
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

// find gives the link to the newest region with the pin's number, which need not be the pin's own.
static struct region **find(struct conn *c, struct pin *p) {
	assert(p->conn == c);
	struct region **link = &c->newest;
	while ((*link)->number != p->number)
		link = &(*link)->older;
	return link;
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
	assert(c->open && !c->newest);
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
#if defined(UNROUNDED) || defined(STRICT_LENGTH)
	uint64_t length = address + size - first;
#else
	uint64_t length = end - first;
#endif
#ifdef NO_RDMA
	return PIN_NO_RDMA;
#endif
#ifdef STRICT_LENGTH
	if (length % PAGE)
		return PIN_INVALID;
#endif
	if (!address || first == end || token || space)
		return PIN_INVALID;
	if (bar1_used + (end - first) > BAR1)
		return PIN_FULL;
	struct region *r = malloc(sizeof *r);
	*r = (struct region){c->newest, c->next_number, address, first, length, end - first};
	c->newest = r;
	bar1_used += r->pages_size;
	c->next_number += length / HOST_PAGE;
#ifndef OLD
	c->next_number += length < HOST_PAGE;
#endif
	struct pin *p = malloc(sizeof *p);
	*p = (struct pin){.conn = c, .number = r->number};
	h->h = (unsigned long)p;
	return 0;
}

int gdr_unpin_buffer(struct conn *c, handle h) {
	struct pin *p = live(h);
	struct region **link = find(c, p), *r = *link;
	assert(!p->mapping && !r->mapped);
	bar1_used -= r->pages_size;
	*link = r->older;
	p->conn = NULL;
	return 0;
}

static struct info_v2 describe(struct conn *c, handle h) {
	struct region *r = *find(c, live(h));
	struct info_v2 info = {r->first_page, r->length, PAGE, UINT64_MAX, UINT32_MAX};
	if (r->mapped) {
		info.mapped = 1;
#if defined(COHERENT)
		info.mapping_type = 2;
#elif defined(BLUEFIELD)
		info.mapping_type = 3;
#elif !defined(UNTYPED)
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
	struct region *r = *find(c, p);
	if (p->mapping)
		return EAGAIN;
	if (r->mapped || r->address != r->first_page || size == 0 || size > r->pages_size)
		return EINVAL;
#ifdef DETACHED
	p->mapping = memcpy(aligned_alloc(PAGE, r->pages_size), (void *)r->address, size);
#else
	p->mapping = (char *)r->address;
#endif
	r->mapped = 1;
	p->mapped = r;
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
	p->mapped->mapped = 0;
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
