// Copies to and from a mapping, and the loop that times them.
#pragma once

#include "abi.h"

// Orders earlier stores to write-combined memory before later ones.
void runner_gdr_fence(void);

// Copies with the library's function or, if copier is null, with plain loads and stores.
int runner_gdr_copy(void *copier, gdr_handle handle, uintptr_t to, uintptr_t from, size_t size);

// Repeats that copy count times, and stores the nanoseconds that each took.
int runner_gdr_time(void *copier, gdr_handle handle, uintptr_t to, uintptr_t from, size_t size,
		int64_t *samples, size_t count);
