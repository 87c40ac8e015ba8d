/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers, sizes and durations, as users type and read them. */
#ifndef ZT_BASE_UNITS_H
#define ZT_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#define ZT_SECTOR_BYTES 512ULL
#define ZT_PAGE_BYTES 4096U
#define ZT_NS_PER_US 1000ULL
#define ZT_NS_PER_MS 1000000ULL
#define ZT_NS_PER_S 1000000000ULL

/* A short string returned by value: printf("%s", zt_size_label(4096).text). */
struct zt_label {
	char text[48];
};

/* Each parser takes the whole text, and refuses a sign, an overflow or trailing junk. */
/* Decimal or 0x hexadecimal. */
bool zt_parse_number(const char *text, uint64_t *value);
/* Bytes: 4096, 4k, 4K, 4KB, 4KiB, 1.5M. Every suffix is a power of 1024. */
bool zt_parse_size(const char *text, uint64_t *bytes);
/* 250ns, 20us, 1.5ms, 3s, 2min. A bare number counts in @bare_unit, or is refused if that is 0. */
bool zt_parse_duration(const char *text, uint64_t bare_unit, uint64_t *ns);

/* Exact, and read back by zt_parse_size(). */
struct zt_label zt_size_label(uint64_t bytes);
/* Rounded to three digits. */
struct zt_label zt_duration_label(uint64_t ns);

/* CLOCK_MONOTONIC, the clock of every event. */
uint64_t zt_now(void);

#endif
