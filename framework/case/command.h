/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One command on its way to the device and back. */
#ifndef ZT_CASE_COMMAND_H
#define ZT_CASE_COMMAND_H

#include "base/units.h"
#include "case/case.h"
#include "device/nvme.h"
#include "trace/event.h"

#define ZT_MAX_DEPTH 4096U
#define ZT_MAX_IO_BYTES (1U << 30)

enum zt_mode {
	/* Of one command. */
	ZT_MODE_ASYNC = 1 << 0,
	ZT_MODE_FIXED = 1 << 1,
	ZT_MODE_VECTORED = 1 << 2,
	ZT_MODE_URING = 1 << 3, /* io_uring's own reset-all */
	ZT_MODE_RANGE = 1 << 4,
	ZT_MODE_FILL = 1 << 11, /* zeroes that only move the write pointer, and are not read back */
	ZT_MODE_NOWAIT = 1 << 13,
	ZT_MODE_AT_END = 1 << 14,   /* RWF_APPEND */
	ZT_MODE_POSITION = 1 << 15, /* at the file position, and not at an offset of its own */
	ZT_MODE_MAPPED = 1 << 16,
	ZT_MODE_SCATTERED = 1 << 17, /* an iovec for each block, with gaps between them */
	/* Of its submitter. */
	ZT_MODE_BATCH = 1 << 5,
	ZT_MODE_LINK = 1 << 6,
	ZT_MODE_SQPOLL = 1 << 7,
	ZT_MODE_IOPOLL = 1 << 8,
	ZT_MODE_PINNED = 1 << 9,
	ZT_MODE_SPIN = 1 << 10,
	ZT_MODE_UNPRIVILEGED = 1 << 12,
};

#define ZT_MODES_OF_URING                                                               \
	(ZT_MODE_ASYNC | ZT_MODE_FIXED | ZT_MODE_URING | ZT_MODE_BATCH | ZT_MODE_LINK | \
	 ZT_MODE_SQPOLL | ZT_MODE_IOPOLL | ZT_MODE_SPIN)

#define ZT_MODES_OF_SYNC (ZT_MODE_POSITION | ZT_MODE_MAPPED | ZT_MODE_SCATTERED)

#define ZT_DEFECT_NAMES "pointer|null|empty|length|overflow|read-only|namespace|flags|metadata"

/* What bad= gets wrong on purpose. */
enum zt_defect {
	ZT_DEFECT_NONE,
	ZT_DEFECT_POINTER, /* the buffer or the ioctl's argument is not mapped */
	ZT_DEFECT_NULL,
	ZT_DEFECT_EMPTY,    /* the range has no length */
	ZT_DEFECT_LENGTH,   /* the range is one unit short */
	ZT_DEFECT_OVERFLOW, /* the end of the range wraps to 0 */
	ZT_DEFECT_READ_ONLY,
	ZT_DEFECT_NAMESPACE,
	ZT_DEFECT_FLAGS,
	ZT_DEFECT_METADATA, /* the metadata buffer is not mapped */
};

/* A zone's file in zonefs. */
struct zt_file {
	char *path;
	uint32_t zone;
	uint64_t sector;
	uint64_t capacity; /* in sectors */
};

struct zt_io {
	/* Set by whoever wants it done. ZT_F_PASSTHROUGH picks the route. */
	struct zt_access access;
	uint32_t buffer_size;
	uint32_t modes;
	uint32_t line;
	uint16_t prio;
	enum zt_engine engine;
	enum zt_defect defect;
	enum zt_protection protection;
	const char *wanted;
	const struct nvme_uring_cmd *raw;
	const struct zt_file *file; /* with ZT_F_FILE */
	int file_fd;  /* of the file while the case holds it open, else -1; "open" sets it */
	uint64_t tag; /* for the feed's own use */

	/* Set before it is filled. */
	uint64_t id;
	uint8_t *data; /* a report by the block route leaves struct zt_zone_info here */
	uint8_t *metadata;
	uint32_t metadata_size;

	/* Its result. */
	int32_t status;
	uint32_t done_bytes;
	uint64_t landed;
	uint64_t result; /* of a passthrough command; with ZT_MODE_POSITION, how far that moved */
	uint64_t ended;	 /* the time; 0 if no record is kept */
};

static inline bool zt_op_writes(uint8_t op)
{
	return op == ZT_OP_WRITE || op == ZT_OP_APPEND || op == ZT_OP_WRITE_ZEROES;
}

static inline bool zt_op_changes_zones(uint8_t op)
{
	return op != ZT_OP_READ && op != ZT_OP_REPORT && op != ZT_OP_FLUSH;
}

static inline bool zt_op_has_data(uint8_t op)
{
	return op == ZT_OP_READ || op == ZT_OP_WRITE || op == ZT_OP_APPEND;
}

/* QEMU holds an append's own reference tags against the place where it lands, and so fails it. */
static inline enum zt_protection zt_usual_protection(uint8_t op)
{
	return op == ZT_OP_APPEND ? ZT_PI_DEVICE : ZT_PI_HOST;
}

/* Whether the block route has the command at all. */
static inline bool zt_block_route_has(uint8_t op, uint32_t flags)
{
	return !(flags & (ZT_F_ALL | ZT_F_ZRWA | ZT_F_RAW)) && op != ZT_OP_APPEND &&
	       op != ZT_OP_OFFLINE && op != ZT_OP_SET_EXTENSION && op != ZT_OP_ZRWA_FLUSH;
}

/* Whether the block route makes the command with an ioctl. */
static inline bool zt_block_route_blocks(uint8_t op, uint32_t modes)
{
	return !zt_op_has_data(op) && op != ZT_OP_FLUSH && !(modes & ZT_MODE_URING);
}

#endif
