// Our declarations of libgdrapi's ABI, and calls through pointers to its functions.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
	unsigned long value;
} gdr_handle;

// gdr_get_info fills the first 40 bytes, and gdr_get_info_v2 all 48.
typedef struct {
	uint64_t va, size;
	uint32_t page_size;
	uint64_t unused_cycles;
	uint32_t unused_rate;
	uint32_t flags;
	int32_t mapping_type;
} gdr_pin_info;

_Static_assert(offsetof(gdr_pin_info, flags) == 36 && sizeof(gdr_pin_info) == 48, "layout of gdr_info_v2");

enum { GDR_FLAG_MAPPED = 1, GDR_FLAG_WRITE_COMBINING = 2 };
enum { GDR_MAPPING_CACHED = 2, GDR_MAPPING_UNCACHED = 3 };
enum { GDR_ATTRIBUTE_DMA_BUF = 3 };

// Both of the library's copies have this form.
typedef int (*gdr_copier)(gdr_handle h, void *to, const void *from, size_t size);

static inline void *call_open(void *f) { return ((void *(*)(void))f)(); }

static inline int call_close(void *f, void *g) { return ((int (*)(void *))f)(g); }

static inline void call_library_version(void *f, int *major, int *minor) { ((void (*)(int *, int *))f)(major, minor); }

static inline int call_driver_version(void *f, void *g, int *major, int *minor) {
	return ((int (*)(void *, int *, int *))f)(g, major, minor);
}

static inline int call_attribute(void *f, void *g, int attribute, int *value) {
	return ((int (*)(void *, int, int *))f)(g, attribute, value);
}

static inline int call_pin(void *f, void *g, unsigned long address, size_t size, gdr_handle *h) {
	return ((int (*)(void *, unsigned long, size_t, uint64_t, uint32_t, gdr_handle *))f)(g, address, size, 0, 0, h);
}

static inline int call_unpin(void *f, void *g, gdr_handle h) { return ((int (*)(void *, gdr_handle))f)(g, h); }

static inline int call_info(void *f, void *g, gdr_handle h, gdr_pin_info *info) {
	return ((int (*)(void *, gdr_handle, gdr_pin_info *))f)(g, h, info);
}

static inline int call_map(void *f, void *g, gdr_handle h, uintptr_t *address, size_t size) {
	void *mapped = NULL;
	int status = ((int (*)(void *, gdr_handle, void **, size_t))f)(g, h, &mapped, size);
	*address = (uintptr_t)mapped;
	return status;
}

static inline int call_unmap(void *f, void *g, gdr_handle h, uintptr_t address, size_t size) {
	return ((int (*)(void *, gdr_handle, void *, size_t))f)(g, h, (void *)address, size);
}
