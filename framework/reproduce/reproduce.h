/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a case into something that a kernel maintainer can use without zonetest. */
#ifndef ZT_REPRODUCE_REPRODUCE_H
#define ZT_REPRODUCE_REPRODUCE_H

#include "case/case.h"
#include "check/expect/expect.h"

struct zt_reproducer {
	const char *name; /* group/name */
	const struct zt_case *test;
	const struct zt_variant *variant;
	const struct zt_expect *expect; /* or NULL */
	/* About the variant's geometry. */
	const char *geometry;
	bool multipath;
	bool stacked;
	bool is_nvme;
	zt_strings device_recipe;   /* lines that tell how to make the device */
	zt_strings null_blk_recipe; /* the same, if null_blk will do; shown if no NVMe is needed */
};

/* A C program that needs only libc and liburing. @unchecked gets the rules that it leaves out. */
int zt_reproduce_c(const struct zt_reproducer *reproducer, struct zt_text *out,
		   zt_strings *unchecked, struct zt_error *err);

/* A test that runs @program, in the layout of blktests. @files gets the paths that were written. */
int zt_reproduce_blktests(const struct zt_reproducer *reproducer, const char *program,
			  const char *folder, unsigned int number, zt_strings *files,
			  struct zt_error *err);

/* A draft of a bug report, from @runs on one or more kernels. Fails if none shows a fault. */
int zt_reproduce_mail(const struct zt_reproducer *reproducer, const char *program,
		      const struct zt_trace *runs, size_t count, struct zt_text *out,
		      struct zt_error *err);

#endif
