// SPDX-License-Identifier: GPL-2.0-or-later
/* Allocation that never returns NULL. */
#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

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

void *zt_alloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *zt_resize(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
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
