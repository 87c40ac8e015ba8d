/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the fuzz targets share. */
#ifndef ZT_FUZZ_FUZZ_H
#define ZT_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file in memory that holds the input, until the next call. */
const char *fuzz_file(const void *data, size_t size);
/* Reads the input as a trace, and hands it to check, stats or show: its size picks which. */
void fuzz_trace(const void *data, size_t size);

#endif
