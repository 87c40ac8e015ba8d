// SPDX-License-Identifier: GPL-2.0-or-later
/* Allocation that never returns NULL. */
#include "base/alloc.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE_BYTES (4U << 20)

static void (*out_of_memory)(void);

void zt_on_out_of_memory(void (*handler)(void))
{
	out_of_memory = handler;
}

static void *checked(void *memory)
{
	if (memory)
		return memory;
	if (out_of_memory)
		out_of_memory();
	abort();
}

/*
 * Huge pages spare a long trace most of its page faults. The advice covers the block's first and
 * last page too: a mapping that it split could no longer grow without a copy.
 */
static void *advised(void *memory, size_t bytes)
{
	if (bytes >= LARGE_BYTES) {
		size_t before = (uintptr_t)memory % (size_t)getpagesize();

		madvise((char *)memory - before, before + malloc_usable_size(memory),
			MADV_HUGEPAGE);
	}
	return memory;
}

void *zt_alloc(size_t count, size_t size)
{
	return advised(checked(calloc(count ? count : 1, size ? size : 1)), count * size);
}

void *zt_resize(void *memory, size_t count, size_t size)
{
	return advised(checked(reallocarray(memory, count ? count : 1, size ? size : 1)),
		       count * size);
}

char *zt_strdup(const char *text)
{
	return checked(strdup(text));
}

char *zt_strndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

void zt_free_indirect(void *pointer_address)
{
	free(*(void **)pointer_address);
}
