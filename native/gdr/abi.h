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

// Go cannot call through a C pointer, so each function of the library has a wrapper here.
// function is the function's address, and conn is the gdr_t that gdr_open returned.

static inline void *call_open(void *function) {
	void *(*gdr_open)(void) = function;
	return gdr_open();
}

static inline int call_close(void *function, void *conn) {
	int (*gdr_close)(void *) = function;
	return gdr_close(conn);
}

static inline void call_library_version(void *function, int *major, int *minor) {
	void (*gdr_runtime_get_version)(int *, int *) = function;
	gdr_runtime_get_version(major, minor);
}

static inline int call_driver_version(void *function, void *conn, int *major, int *minor) {
	int (*gdr_driver_get_version)(void *, int *, int *) = function;
	return gdr_driver_get_version(conn, major, minor);
}

static inline int call_attribute(void *function, void *conn, int attribute, int *value) {
	int (*gdr_get_attribute)(void *, int, int *) = function;
	return gdr_get_attribute(conn, attribute, value);
}

static inline int call_pin(void *function, void *conn, unsigned long address, size_t size, gdr_handle *handle) {
	int (*gdr_pin_buffer)(void *, unsigned long, size_t, uint64_t token, uint32_t space, gdr_handle *) = function;
	return gdr_pin_buffer(conn, address, size, 0, 0, handle);
}

static inline int call_unpin(void *function, void *conn, gdr_handle handle) {
	int (*gdr_unpin_buffer)(void *, gdr_handle) = function;
	return gdr_unpin_buffer(conn, handle);
}

static inline int call_info(void *function, void *conn, gdr_handle handle, gdr_pin_info *info) {
	int (*gdr_get_info)(void *, gdr_handle, gdr_pin_info *) = function;
	return gdr_get_info(conn, handle, info);
}

static inline int call_map(void *function, void *conn, gdr_handle handle, uintptr_t *address, size_t size) {
	int (*gdr_map)(void *, gdr_handle, void **, size_t) = function;
	void *mapped = NULL;
	int status = gdr_map(conn, handle, &mapped, size);
	*address = (uintptr_t)mapped;
	return status;
}

static inline int call_unmap(void *function, void *conn, gdr_handle handle, uintptr_t address, size_t size) {
	int (*gdr_unmap)(void *, gdr_handle, void *, size_t) = function;
	return gdr_unmap(conn, handle, (void *)address, size);
}
