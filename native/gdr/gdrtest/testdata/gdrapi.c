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

// The status of a failed pin: in dma-buf mode a CUresult, and otherwise an errno.
#ifdef DMA_BUF
enum { PIN_INVALID = 1, PIN_FULL = 2, PIN_NO_RDMA = 801 };
#else
enum { PIN_INVALID = EINVAL, PIN_FULL = ENOMEM, PIN_NO_RDMA = EINVAL };
#endif

enum { BAR1 = 32 << 20, HOST_PAGE = 4096 };
enum { MAPPING_WRITE_COMBINING = 1, MAPPING_CACHED, MAPPING_UNCACHED };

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

// A pin as the library knows it. No pin is ever freed, so that a use after its end is caught.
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

static struct pin *live_pin(handle h) {
	struct pin *pin = (struct pin *)h.h;
	assert(pin->conn && pin->conn->open);
	return pin;
}

// find_region gives the link to the newest region with the pin's number, which need not be the pin's own.
static struct region **find_region(struct conn *conn, struct pin *pin) {
	assert(pin->conn == conn);
	struct region **link = &conn->newest;
	while ((*link)->number != pin->number)
		link = &(*link)->older;
	return link;
}

struct conn *gdr_open(void) {
#ifdef CLOSED
	return NULL;
#endif
	struct conn *conn = calloc(1, sizeof *conn);
	conn->open = 1;
	return conn;
}

int gdr_close(struct conn *conn) {
	assert(conn->open && !conn->newest);
	conn->open = 0;
	return 0;
}

void gdr_runtime_get_version(int *major, int *minor) {
	*major = 2;
	*minor = LIBRARY_MINOR;
}

int gdr_driver_get_version(struct conn *conn, int *major, int *minor) {
#ifdef DMA_BUF
	abort();
#endif
	assert(conn->open);
	*major = 2;
	*minor = DRIVER_MINOR;
	return 0;
}

int gdr_pin_buffer(struct conn *conn, unsigned long address, size_t size, uint64_t token, uint32_t space, handle *h) {
	assert(conn->open);
	uint64_t first = address / PAGE * PAGE;
	uint64_t end = (address + size + PAGE - 1) / PAGE * PAGE;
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
	*r = (struct region){
		.older = conn->newest,
		.number = conn->next_number,
		.address = address,
		.first_page = first,
		.length = length,
		.pages_size = end - first,
	};
	conn->newest = r;
	bar1_used += r->pages_size;

	// A pin takes a number for each whole host page. In the old release, a shorter pin thus takes none.
	conn->next_number += length / HOST_PAGE;
#ifndef OLD
	conn->next_number += length < HOST_PAGE;
#endif
	struct pin *pin = malloc(sizeof *pin);
	*pin = (struct pin){.conn = conn, .number = r->number};
	h->h = (unsigned long)pin;
	return 0;
}

int gdr_unpin_buffer(struct conn *conn, handle h) {
	struct pin *pin = live_pin(h);
	struct region **link = find_region(conn, pin);
	struct region *r = *link;
	assert(!pin->mapping && !r->mapped);
	bar1_used -= r->pages_size;
	*link = r->older;
	pin->conn = NULL;
	return 0;
}

static struct info_v2 describe(struct conn *conn, handle h) {
	struct region *r = *find_region(conn, live_pin(h));
	struct info_v2 info = {
		.va = r->first_page,
		.mapped_size = r->length,
		.page_size = PAGE,
		.tm_cycles = UINT64_MAX,
		.cycles_per_ms = UINT32_MAX,
	};
	if (r->mapped) {
		info.mapped = 1;
#if defined(COHERENT)
		info.mapping_type = MAPPING_CACHED;
#elif defined(BLUEFIELD)
		info.mapping_type = MAPPING_UNCACHED;
#elif !defined(UNTYPED)
		info.mapping_type = MAPPING_WRITE_COMBINING;
		info.wc_mapping = 1;
#endif
	}
	return info;
}

int gdr_get_info(struct conn *conn, handle h, struct info_v1 *info) {
#ifdef DMA_BUF
	return EBADF;
#endif
	struct info_v2 all = describe(conn, h);
	memcpy(info, &all, sizeof *info);
	return 0;
}

#ifndef OLD
int gdr_get_info_v2(struct conn *conn, handle h, struct info_v2 *info) {
	*info = describe(conn, h);
	return 0;
}

int gdr_get_attribute(struct conn *conn, int attribute, int *value) {
	assert(conn->open);
	*value = 1;
	// 2.6 added the third attribute, which says that dma-buf is in use.
	int last_attribute = LIBRARY_MINOR >= 6 ? 3 : 2;
	return attribute >= 1 && attribute <= last_attribute ? 0 : EINVAL;
}
#endif

int gdr_map(struct conn *conn, handle h, void **address, size_t size) {
	struct pin *pin = live_pin(h);
	struct region *r = *find_region(conn, pin);
	if (pin->mapping)
		return EAGAIN;
	if (r->mapped || r->address != r->first_page || size == 0 || size > r->pages_size)
		return EINVAL;
#ifdef DETACHED
	pin->mapping = memcpy(aligned_alloc(PAGE, r->pages_size), (void *)r->address, size);
#else
	pin->mapping = (char *)r->address;
#endif
	r->mapped = 1;
	pin->mapped = r;
	pin->mapping_size = size;
	*address = pin->mapping;
	return 0;
}

int gdr_unmap(struct conn *conn, handle h, void *address, size_t size) {
	struct pin *pin = live_pin(h);
	if (!pin->mapping)
		return EINVAL;
	assert(pin->conn == conn && address == pin->mapping && size == pin->mapping_size);
	pin->mapping = NULL;
	pin->mapped->mapped = 0;
	return 0;
}

static int check_copy(handle h, const char *mapped, size_t size) {
	struct pin *pin = live_pin(h);
	if (!pin->mapping)
		return EINVAL;
	assert(mapped >= pin->mapping && mapped + size <= pin->mapping + pin->mapping_size);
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
