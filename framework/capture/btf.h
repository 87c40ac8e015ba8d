/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the running kernel's BTF says: which hooks it has, and how it numbers things. */
#ifndef ZT_CAPTURE_BTF_H
#define ZT_CAPTURE_BTF_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct zt_btf;

int zt_btf_open(struct zt_btf **btf, struct zt_error *err);
void zt_btf_close(struct zt_btf *btf);
/* Looks in @module too from now on, if that is loaded. */
void zt_btf_add_module(struct zt_btf *btf, const char *module);

/* Each gives the number of arguments, or -1 if there is no such hook. */
int zt_btf_tracepoint(const struct zt_btf *btf, const char *name);
int zt_btf_function(const struct zt_btf *btf, const char *name);
/* An enumerator that starts with REQ_OP_, __REQ_, __RQF_, BIP_ or PAGE_PRIVATE_, else -1. */
int64_t zt_btf_constant(const struct zt_btf *btf, const char *name);

#endif
