/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every fact that a trace or a result folder can hold. facts.h makes an enum of this table, so a
 * misspelt fact does not compile.
 *
 * FACT(ID, NAME, TYPE, VALUES) declares ZT_FACT_ID. Conditions compare it as a WORD, a SIZE or a
 * VERSION, and cannot use an INTERNAL one. VALUES lists what a word can be, or is NULL.
 * FEATURE(ID, NAME) declares ZT_HAS_ID, the fact "has:NAME".
 *
 * Five families of facts have names that are only known at run time:
 *   has:KIND, has:program|filesystem|dm:NAME           what was probed, and what is installed
 *   probe.NAME, has:NAME                               a named probe: trace/probe_event.h
 *   profile.NAME                                       a latency bound, in nanoseconds
 *   lost.CAUSE                                         lost events; absent if nobody counted
 *   witness.TRACER.NAME                                how a kernel tracer was set up
 */

/* The case and its variant. */
FACT(CASE, "case", WORD, NULL)
FACT(TITLE, "title", INTERNAL, NULL)
FACT(CASE_FILE, "case-file", INTERNAL, NULL)
FACT(VARIANT, "variant", WORD, NULL)
FACT(ROUTE, "route", WORD, "passthrough|block")
FACT(ENGINE, "engine", WORD, "uring|aio|sync")
FACT(GEOMETRY, "geometry", WORD, NULL)
FACT(SCHEDULER, "scheduler", WORD, "none|mq-deadline|kyber|bfq")
FACT(PROFILE, "profile", WORD, NULL)
FACT(PROBES, "probes", INTERNAL, NULL) /* each --probe, on a line of its own */
FACT(GRAPH, "graph", INTERNAL, NULL)   /* the function that --graph names */
FACT(PROFILE_STALL, "profile.stall", INTERNAL, NULL)

/* The machine. */
FACT(ZONETEST, "zonetest", VERSION, NULL)
FACT(KERNEL, "kernel", VERSION, NULL)
FACT(KERNEL_VERSION, "kernel-version", INTERNAL, NULL) /* upstream's, where uname says 6.1.0-59 */
FACT(KERNEL_ARGUMENTS, "kernel-arguments", INTERNAL, NULL)
FACT(CPUS, "cpus", SIZE, NULL)
FACT(QEMU, "qemu", VERSION, NULL)
FACT(ACCELERATOR, "accelerator", INTERNAL, NULL)
FACT(HOST_WAIT, "host-wait", INTERNAL, NULL) /* nanoseconds for which the host held the guest up */
FACT(TIME_SCALE, "time-scale", INTERNAL, NULL) /* a debug kernel may be this many times slower */
FACT(GUEST, "has:guest", INTERNAL, NULL)       /* a throwaway guest that zonetest started */
FEATURE(WRITE_PLUGGING, "write-plugging")
FEATURE(URING_RESET_ALL, "uring-reset-all")
FEATURE(BLKTRACE, "blktrace")
FEATURE(BLKTRACE2, "blktrace2")
FEATURE(FTRACE, "ftrace")
FEATURE(BLK_TRACER, "blk-tracer")

/* The device under test. Sizes are in bytes, and a limit of 0 is no limit. */
FACT(DEV, "dev", INTERNAL, NULL) /* its ZT_DEV() number */
FACT(DEVICE, "device", WORD, NULL)
FACT(DEVICES, "devices", INTERNAL, NULL) /* all that a recording or a run used */
FACT(DRIVER, "driver", WORD, "nvme|scsi|null_blk|dm|virtio|loop|zloop|other")
/* The driver at the bottom of a stack of devices. */
FACT(BASE_DRIVER, "base-driver", WORD, "nvme|scsi|null_blk|dm|virtio|loop|zloop|other")
FACT(MODEL, "model", WORD, NULL)
FACT(FIRMWARE, "firmware", WORD, NULL)
FACT(BLOCK_SIZE, "block-size", SIZE, NULL)
FACT(WRITE_GRANULARITY, "write-granularity", SIZE, NULL)
FACT(ZONE_SIZE, "zone-size", SIZE, NULL)
FACT(ZONE_CAPACITY, "zone-capacity", SIZE, NULL)
FACT(ZONES, "zones", SIZE, NULL)
FACT(APPEND_LIMIT, "append-limit", SIZE, NULL)
FACT(WRITE_LIMIT, "write-limit", SIZE, NULL)
FACT(PASSTHROUGH_LIMIT, "passthrough-limit", SIZE, NULL) /* from any buffer, in one command */
FACT(MAX_OPEN, "max-open", SIZE, NULL)
FACT(MAX_ACTIVE, "max-active", SIZE, NULL)
FACT(OPEN_ZONES, "open-zones", SIZE, NULL) /* how many can be open at once; never 0 */
FACT(EXTENSION_SIZE, "extension-size", SIZE, NULL)
FACT(ZRWA_SIZE, "zrwa-size", SIZE, NULL)
FACT(ZRWA_GRANULE, "zrwa-granule", SIZE, NULL)
FACT(ZRWA_COUNT, "zrwa-count", SIZE, NULL)
FACT(METADATA_SIZE, "metadata-size", SIZE, NULL)
FACT(PI_TYPE, "pi-type", SIZE, NULL)
FEATURE(QEMU, "qemu")		    /* QEMU emulates the device */
FEATURE(QEMU_QUIRKS, "qemu-quirks") /* the controller's identify data names QEMU */
FEATURE(PASSTHROUGH, "passthrough")
FEATURE(DATA, "data")		      /* it keeps what is written */
FEATURE(MEDIA_ERRORS, "media-errors") /* its geometry has bad blocks */
FEATURE(INJECTION, "injection") /* a case can make it misbehave, and it keeps its own record */
FEATURE(DEGRADE, "degrade")	/* a case can make its zones read-only or offline */
FEATURE(SPARE, "spare")		/* its geometry has a second controller for "create" */
FEATURE(STACKED, "stacked")
FEATURE(MULTIPATH, "multipath")
FEATURE(ON_MULTIPATH, "on-multipath") /* it is a multipath head, or is stacked on one */
FEATURE(WRITE_CACHE, "write-cache")
FEATURE(FUA, "fua")
FEATURE(ZDE, "zde")
FEATURE(ZRWA, "zrwa")
FEATURE(PI, "pi")
FEATURE(METADATA, "metadata")
FEATURE(EXTENDED_LBA, "extended-lba") /* the metadata travels inside each block */
FEATURE(DISCARD, "discard")
FEATURE(POLL, "poll")
FEATURE(WRITE_ZEROES, "write-zeroes")
FEATURE(CROSS_ZONE_READ, "cross-zone-read")
FEATURE(CONVENTIONAL, "conventional")
FEATURE(CONVENTIONAL_NAMESPACE, "conventional-namespace") /* a second disk, without zones */

/* What was found after a case. Each "observed" follows its "expected", and both mean a mismatch. */
FACT(LIMITS_EXPECTED, "limits.expected", INTERNAL, NULL)
FACT(LIMITS_OBSERVED, "limits.observed", INTERNAL, NULL)
FACT(REPORT_EXPECTED, "report.expected", INTERNAL, NULL)
FACT(REPORT_OBSERVED, "report.observed", INTERNAL, NULL)
FACT(LEFTOVER_EXPECTED, "leftover.expected", INTERNAL, NULL)
FACT(LEFTOVER_OBSERVED, "leftover.observed", INTERNAL, NULL)
FACT(ACCOUNTED_READ, "accounted.read", INTERNAL, NULL) /* sectors, by the device's stat file */
FACT(ACCOUNTED_WRITTEN, "accounted.written", INTERNAL, NULL)

/* How complete the evidence is. */
FACT(FORMAT, "format", WORD, "zt|blktrace|blktrace2|blkparse|ftrace")
FACT(INCOMPLETE, "incomplete", INTERNAL, NULL) /* why the trace or its run ended early */
FACT(ABSENT, "absent", INTERNAL, NULL)	       /* what the kernel lacks for a "create" line */
FACT(FILTERED, "filtered", INTERNAL, NULL)     /* which events the user chose to leave out */
FACT(UNREAD, "unread", INTERNAL, NULL)	       /* events of kinds that the reader does not know */
FACT(MISPLACED, "misplaced", INTERNAL, NULL)   /* events that a reader could not put in order */
FACT(UNREADABLE_LINES, "unreadable-lines", INTERNAL, NULL) /* of a text; they look like events */
FACT(WITHOUT_STATUS, "without-status", INTERNAL, NULL)	   /* completions in a text */
FACT(LOST_RING, "lost.ring", INTERNAL, NULL)
FACT(LOST_SKIPPED, "lost.skipped", INTERNAL, NULL)
FACT(LOST_MAP, "lost.map", INTERNAL, NULL)
FACT(LOST_PROBES, "lost.probes", INTERNAL, NULL)
FACT(LOST_LOG, "lost.log", INTERNAL, NULL)
FACT(LOST_SEQUENCE, "lost.sequence", INTERNAL, NULL)
FACT(RESCUED, "rescued", INTERNAL, NULL) /* events that a spare BPF program recorded */
FACT(LAYERS_LEFT_OUT, "layers-left-out", INTERNAL, NULL)
FACT(IDLE_TASK, "idle-task", INTERNAL, NULL) /* what a blktrace file calls pid 0 */

/* Only in a result folder. */
FACT(STARTED, "started", INTERNAL, NULL)
FACT(BASELINE, "baseline", INTERNAL, NULL)
FACT(COMMAND, "command", INTERNAL, NULL)
FACT(STOPPED, "stopped", INTERNAL, NULL) /* why the run ended early */
