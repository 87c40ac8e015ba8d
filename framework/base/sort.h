/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts long vectors by a number, in linear time. */
#ifndef ZT_BASE_SORT_H
#define ZT_BASE_SORT_H

#include <stdint.h>
#include <string.h>

#include "base/alloc.h"

#define ZT_SORT_DIGIT_BITS 11
#define ZT_SORT_DIGITS (1U << ZT_SORT_DIGIT_BITS)

static inline uint64_t zt_sort_key(const char *item)
{
	uint64_t key;

	memcpy(&key, item, sizeof(key));
	return key;
}

/* A radix sort. It is inline, so that the compiler knows @size. */
static inline void zt_sort_by_key(void *items, size_t count, size_t size)
{
	ZT_AUTOFREE char *spare = zt_resize(NULL, count, size);
	char *from = items, *to = spare;
	uint64_t varying = 0;

	for (size_t i = 0; i < count; i++)
		varying |= zt_sort_key(from + i * size) ^ zt_sort_key(from);
	while (varying) {
		int shift = __builtin_ctzll(varying);
		size_t next[ZT_SORT_DIGITS + 1] = { 0 };
		char *emptied = from;

		for (size_t i = 0; i < count; i++)
			next[(zt_sort_key(from + i * size) >> shift) % ZT_SORT_DIGITS + 1]++;
		for (size_t digit = 1; digit < ZT_SORT_DIGITS; digit++)
			next[digit] += next[digit - 1];
		for (const char *item = from; item < from + count * size; item += size)
			memcpy(to + size * next[(zt_sort_key(item) >> shift) % ZT_SORT_DIGITS]++,
			       item, size);
		from = to;
		to = emptied;
		varying &= ~((uint64_t)(ZT_SORT_DIGITS - 1) << shift);
	}
	if (from != items)
		memcpy(items, from, count * size);
}

/* For items whose first member is a uint64_t. Keeps the order of equals. */
#define zt_vec_sort_by_key(vec) zt_sort_by_key((vec)->items, (vec)->count, sizeof(*(vec)->items))

#endif
