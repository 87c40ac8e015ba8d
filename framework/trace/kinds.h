/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kinds of event, the operations and the flags. BPF programs include this too. */
#ifndef ZT_TRACE_KINDS_H
#define ZT_TRACE_KINDS_H

/*
 * Trace files store kinds and operations by name, so these numbers may change. Flag bits are
 * stored as they are: add new ones at the end.
 *
 * Each kind's comment gives its name and the fields of struct zt_event that it sets, beyond time,
 * cpu and pid. IO stands for dev, op, sector, bytes, flags and prio. A request's events all carry
 * the request's own IO, in the same terms by either route.
 */
enum zt_kind {
	ZT_EV_NONE,

	/* The workload's record. A command's id is its number from 1, and its SQE's user_data. */
	ZT_EV_STEP,	  /* step: text; lasts until the next step */
	ZT_EV_CMD_SUBMIT, /* cmd.submit: id, IO, line, text (wanted statuses, "a|b"; none: ok) */
	ZT_EV_CMD_RESULT, /* cmd.result: id, IO, line, status, landed, done_bytes */
	ZT_EV_CMD_STUCK,  /* cmd.stuck: id, IO, line; no result came within the time limit */
	ZT_EV_ZONE_NAME,  /* zone.name: dev, sector, text (the case's name for the zone) */
	/* zone.state: id (the report, or 0), dev, sector, bytes, state, wp, capacity, flags */
	ZT_EV_ZONE_STATE,
	/* assert: id (a command, or 0), line, status (0: held), text ("WHAT\nWANTED\nSEEN") */
	ZT_EV_ASSERT,
	/* Between these two, I/O that no command explains is legal, and zones may change. */
	ZT_EV_EXEC_BEGIN, /* exec.begin: line, text (the command line) */
	ZT_EV_EXEC_END,	  /* exec.end: line, status (its exit status) */
	ZT_EV_LOG_ALLOW,  /* log.allow: line, text (a glob for the log lines that are declared) */
	ZT_EV_KERNEL_LOG, /* kernel.log: level, text */
	ZT_EV_CRASH,	  /* crash: text (the console's account of a panic or hang) */

	/* io_uring. The id is the io_kiocb. */
	ZT_EV_URING_SUBMIT,   /* uring.submit: id, user_data, opcode */
	ZT_EV_URING_COMPLETE, /* uring.complete: id, user_data, status, cqe_extra */

	/* Bios. The id is the bio, and link is the io_kiocb behind it, or 0. */
	ZT_EV_QUEUE, /* block.queue: id, link, IO, text (the process's name) */
	ZT_EV_GETRQ, /* block.getrq: id, IO */
	ZT_EV_MERGE, /* block.merge: id, IO (ZT_F_FRONT for a front merge) */
	ZT_EV_SPLIT, /* block.split: id (the new front piece), link (the rest), IO, split_at */
	/* block.remap: id, link (the bio it was cloned from, or 0), IO, from_dev, from_sector */
	ZT_EV_REMAP,
	ZT_EV_BIO_COMPLETE,	  /* block.bio-complete: id, IO, status; on bio-based devices */
	ZT_EV_ZONE_PLUG,	  /* zone.plug: id (the bio, or 0), IO */
	ZT_EV_ZONE_UNPLUG,	  /* zone.unplug: id (the bio, or 0), IO */
	ZT_EV_ZONE_MGMT,	  /* zone.mgmt: IO */
	ZT_EV_ZONE_APPEND_UPDATE, /* zone.append-update: id (the request), IO, landed */
	ZT_EV_PLUG,		  /* block.plug: dev */
	ZT_EV_UNPLUG,		  /* block.unplug: dev, count (ZT_F_TIMER unless explicit) */

	/*
	 * Requests. The id is the struct request. On insert, setup and issue, link is the io_kiocb
	 * of a passthrough request, else the first bio, or 0.
	 */
	ZT_EV_INSERT,	     /* block.insert: id, link, IO */
	ZT_EV_REQUEST_MERGE, /* block.request-merge: id (the request that is absorbed), link, IO */
	/* nvme.setup: id, link, IO (read from the NVMe command), opcode, queue, cid */
	ZT_EV_NVME_SETUP,
	/* block.issue: id, link, IO (read from the request, unless it is passthrough) */
	ZT_EV_ISSUE,
	/*
	 * block.part: id (the request), link (a bio), that bio's IO. Follows an issue, once for
	 * each bio, where the request holds several, or is a flush that serves other requests'
	 * bios.
	 */
	ZT_EV_PART,
	/* block.integrity: id, dev, op, seed, bytes, integrity_flags; follows an issue */
	ZT_EV_INTEGRITY,
	ZT_EV_POLL,	     /* block.poll: dev, queue, count (completions found), empty_polls */
	ZT_EV_REQUEUE,	     /* block.requeue: id, IO */
	ZT_EV_NVME_TIMEOUT,  /* nvme.timeout: id, IO, queue, cid */
	ZT_EV_NVME_COMPLETE, /* nvme.complete: id, IO, status, landed, queue, cid, retries */
	/* block.complete: id, link (its first bio, or 0), IO (bytes: this part), status, landed */
	ZT_EV_COMPLETE,
	ZT_EV_ERROR, /* block.error: id, IO, status */

	/* Only the kernel's own tracers give these. */
	ZT_EV_SLEEPRQ,	   /* block.sleeprq: IO */
	ZT_EV_BOUNCE,	   /* block.bounce: IO */
	ZT_EV_IO_START,	   /* block.io-start: IO */
	ZT_EV_IO_DONE,	   /* block.io-done: IO */
	ZT_EV_DRIVER_DATA, /* block.driver-data: IO, payload */
	ZT_EV_PROCESS,	   /* note.process: text (the name of pid, from here on) */
	ZT_EV_MESSAGE,	   /* note.message: dev, text */
	ZT_EV_WALL_CLOCK, /* note.clock: wall_clock (nanoseconds since 1970 at this event's time) */

	/* Above the block layer. Where there is an fs, dev is the disk; else the file system. */
	ZT_EV_FUNCTION_ENTER, /* function.enter: text (its name) */
	ZT_EV_FUNCTION_EXIT,  /* function.exit: text */
	ZT_EV_FILE_NAME,      /* file.name: dev, inode, text */
	/* file.io: id (a bio), fs, dev, inode, sector, bytes; whose data a bio carries */
	ZT_EV_FILE_IO,
	ZT_EV_VFS_OPEN,	      /* vfs.open: dev, inode, text */
	ZT_EV_VFS_CREATE,     /* vfs.create: dev, inode, text */
	ZT_EV_VFS_FSYNC,      /* vfs.fsync: dev, inode */
	ZT_EV_VFS_FSYNC_DONE, /* vfs.fsync-done: dev, inode, status */
	ZT_EV_VFS_RENAME,     /* vfs.rename: dev, inode, text (the new name) */
	ZT_EV_VFS_UNLINK,     /* vfs.unlink: dev, inode, text */
	ZT_EV_VFS_HINT,	      /* vfs.hint: dev, inode, hint */
	ZT_EV_WRITEBACK,      /* writeback.inode: dev, inode, pages */
	ZT_EV_F2FS_WRITE, /* f2fs.write: fs, dev, inode, sector, bytes, temperature, page_type */
	ZT_EV_F2FS_MOVE,  /* f2fs.gc-move: fs, dev, inode, sector, bytes, temperature, page_type */
	ZT_EV_F2FS_CHECKPOINT, /* f2fs.checkpoint: dev, text (its phase) */
	ZT_EV_F2FS_RESET,      /* f2fs.zone-reset: dev, sector */

	ZT_EV_LOST, /* lost: count; marks when events were dropped. The lost.* facts sum them. */
	ZT_EV_COUNT
};

/* Named read, write, append, flush, open, close, finish, reset, reset-all, offline, report, ... */
enum zt_op {
	ZT_OP_NONE,
	ZT_OP_READ,
	ZT_OP_WRITE,
	ZT_OP_APPEND, /* sector is the zone's start, also on completion */
	ZT_OP_FLUSH,  /* also an empty write with a preflush; sector and bytes are 0 */
	ZT_OP_OPEN,   /* zone management has 0 bytes, but for a command on a range of zones */
	ZT_OP_CLOSE,
	ZT_OP_FINISH,
	ZT_OP_RESET,
	ZT_OP_RESET_ALL, /* sector 0; the other select-all actions have ZT_F_ALL */
	ZT_OP_OFFLINE,
	ZT_OP_REPORT, /* sector is where the report starts; bytes is the buffer's size */
	ZT_OP_WRITE_ZEROES,
	ZT_OP_DISCARD,
	ZT_OP_SET_EXTENSION, /* set-extension */
	ZT_OP_ZRWA_FLUSH,    /* zrwa-flush; sector is the last block to commit */
	ZT_OP_OTHER,	     /* any other command */
	ZT_OP_UNKNOWN,	     /* "cannot tell": the format does not say */
	ZT_OP_COUNT
};

enum zt_flag {
	ZT_F_PASSTHROUGH = 1 << 0,
	ZT_F_SYNC = 1 << 1,
	ZT_F_FUA = 1 << 2,
	ZT_F_PREFLUSH = 1 << 3,
	ZT_F_META = 1 << 4,
	ZT_F_AHEAD = 1 << 5,
	ZT_F_POLLED = 1 << 6,
	ZT_F_INTEGRITY = 1 << 7,       /* carries metadata */
	ZT_F_ALL = 1 << 8,	       /* select all */
	ZT_F_ZRWA = 1 << 9,	       /* an open that takes a ZRWA; a reported zone that has one */
	ZT_F_EXTENSION = 1 << 10,      /* a reported zone whose descriptor extension is valid */
	ZT_F_FLUSH_SEQUENCE = 1 << 11, /* the request is a step of the kernel's flush machinery */
	ZT_F_FRONT = 1 << 12,
	ZT_F_TIMER = 1 << 13,
	/* A command made by a blocking system call; it owns what its thread starts meanwhile. */
	ZT_F_IOCTL = 1 << 14,
	ZT_F_LINKED = 1 << 15,	 /* a command that starts only when the one before it has ended */
	ZT_F_IMPLIED = 1 << 16,	 /* a command that the framework adds, such as a read-back */
	ZT_F_RAW = 1 << 17,	 /* a command given as raw NVMe words */
	ZT_F_BUFFERED = 1 << 18, /* a command that goes through the page cache */
};

/* An NVMe status without its DNR, More and CRD bits. */
#define ZT_NVME_STATUS_MASK 0x7ff

/* As in the ZNS specification and linux/blkzoned.h. */
enum zt_zone_state {
	ZT_ZONE_CONVENTIONAL = 0x0,
	ZT_ZONE_EMPTY = 0x1,
	ZT_ZONE_IMPLICIT = 0x2,
	ZT_ZONE_EXPLICIT = 0x3,
	ZT_ZONE_CLOSED = 0x4,
	ZT_ZONE_READ_ONLY = 0xd,
	ZT_ZONE_FULL = 0xe,
	ZT_ZONE_OFFLINE = 0xf,
};

/* Which of the kernel's own tracers gave an event that is kept beside the main ones. */
enum zt_witness {
	ZT_WITNESS_NONE,
	ZT_WITNESS_BLKTRACE,
	ZT_WITNESS_BLKTRACE2,
	ZT_WITNESS_FTRACE,
	ZT_WITNESS_BLK_TRACER,
};

#endif
