// SPDX-License-Identifier: GPL-2.0-or-later
/* The themes that mount a file system. Like those of known_results.c, they know every result. */
#include "explore/case_writer.h"

#define ZONEFS_LINES 14
#define FILES 3

struct zone_file {
	bool full;
	bool held;
};

static void add_zonefs_write(struct draft *draft, char zone, const struct zone_file *file, bool aio)
{
	const char *engine =
		aio ? PICK_WORD(draft, "aio", "aio x4 depth=4", "aio x4 depth=4 at-end")
		    : PICK_WORD(draft, "sync", "sync fua");

	if (file->full)
		zt_draft_line(draft, "write %c 4K file engine=%s -> EFBIG", zone, engine);
	else if (zt_draft_chance(draft, 15))
		zt_draft_line(draft, "write %c 4K at=wp+4K file engine=sync -> EINVAL", zone);
	else
		zt_draft_line(draft, "write %c %s file engine=%s", zone,
			      PICK_WORD(draft, "4K", "8K"), engine);
}

static void mount_zonefs(struct draft *draft, bool aio)
{
	zt_draft_line(draft, "mount zonefs%s",
		      !aio && zt_draft_chance(draft, 70) ? " explicit-open"
							 : PICK_WORD(draft, "", " errors=repair"));
}

/* A mount must cope with zones in any state. Returns whether this one is full. */
static bool prepare_zone(struct draft *draft, char zone)
{
	const char *action = PICK_WORD(draft, "report", "open", "finish");

	if (zt_draft_chance(draft, 50))
		zt_draft_line(draft, "write %c 8K", zone);
	zt_draft_line(draft, "%s %c", action, zone);
	return !strcmp(action, "finish");
}

/* With explicit-open, no more files can be open to write than zones can be open. */
static void open_too_many(struct draft *draft)
{
	char extra = (char)('a' + draft->rules.max_open);

	zt_draft_line(draft, "mount zonefs explicit-open");
	for (char zone = 'a'; zone < extra; zone++)
		zt_draft_line(draft, "open %c file", zone);
	zt_draft_line(draft, "open %c file -> EBUSY", extra);
	zt_draft_line(draft, "close a file");
	zt_draft_line(draft, "open %c file", extra);
	zt_draft_line(draft, "state %c explicit wp=0 file", extra);
}

void zt_theme_zonefs(struct draft *draft)
{
	unsigned int count = ZT_MIN(FILES, zt_draft_open_zones(draft));
	struct zone_file files[FILES] = { 0 };
	/* After AIO a worker closes the file later, which may close its zone or delay an unmount.
	 */
	bool aio = zt_draft_chance(draft, 40);

	if (draft->rules.capacity < ZONEFS_LINES * 64 || draft->rules.block > 8)
		return;
	zt_draft_step(draft, "zonefs");
	if (draft->rules.max_open > 1 && draft->rules.max_open < draft->device->zones &&
	    zt_draft_chance(draft, 30)) {
		open_too_many(draft);
		return;
	}
	/* Without limits, explicit-open means nothing. */
	if (zt_draft_holds(draft, "max-open=0") && zt_draft_holds(draft, "max-active=0") &&
	    zt_draft_chance(draft, 60)) {
		zt_draft_line(draft, "mount zonefs explicit-open");
		zt_draft_line(draft, "open a file");
		zt_draft_line(draft, "state a empty file");
		return;
	}
	/* The super block's zone must be able to open too. */
	for (unsigned int i = 0; i + 1 < count; i++)
		files[i].full = prepare_zone(draft, (char)('a' + i));
	mount_zonefs(draft, aio);
	for (int line = 0; line < ZONEFS_LINES; line++) {
		struct zone_file *file = &files[zt_draft_below(draft, count)];
		uint64_t choice = zt_draft_below(draft, 20);
		char zone = (char)('a' + (file - files));

		if (choice < 8) {
			add_zonefs_write(draft, zone, file, aio);
		} else if (choice < 11) {
			zt_draft_line(
				draft, "read %c 16K file %s", zone,
				PICK_WORD(draft, "buffered", aio ? "engine=aio" : "engine=sync"));
		} else if (choice < 14) {
			file->full = zt_draft_chance(draft, 50);
			zt_draft_line(draft, "%s %c file", file->full ? "finish" : "reset", zone);
		} else if (choice < 16) {
			file->held = !file->held;
			zt_draft_line(draft, "%s %c file", file->held ? "open" : "close", zone);
		} else if (choice < 19 || aio) {
			zt_draft_line(draft, "state %c %s file", zone,
				      file->full ? "full" : "empty|implicit|explicit|closed");
		} else {
			zt_draft_line(draft, "unmount");
			mount_zonefs(draft, aio);
			for (unsigned int i = 0; i < count; i++)
				files[i].held = false;
		}
	}
}

/* The executor compares every file with its own copy, before the unmount and after the mount. */
static void use_files(struct draft *draft, const char *type, const char *options)
{
	bool exists[FILES] = { false };

	zt_draft_step(draft, type);
	zt_draft_line(draft, "mount %s%s", type, options);
	for (uint64_t left = PICK(draft, 6, 12); left; left--) {
		unsigned int file = zt_draft_below(draft, FILES);
		const char *sync = PICK_WORD(draft, "", " fsync");

		if (!exists[file] || zt_draft_chance(draft, 65)) {
			bool direct = zt_draft_chance(draft, 50);
			const char *size = direct ? PICK_WORD(draft, "4K", "12K", "132K", "512K")
						  : PICK_WORD(draft, "100", "70001", "300K");
			const char *place =
				PICK_WORD(draft, "0", "8K", "256K", direct ? "0" : "4000");

			zt_draft_line(draft, "file write f%u %s at=%s%s%s", file, size, place,
				      direct ? "" : " buffered", sync);
			exists[file] = true;
		} else if (zt_draft_chance(draft, 60)) {
			zt_draft_line(draft, "file truncate f%u %s%s", file,
				      PICK_WORD(draft, "0", "5000", "64K", "1M"), sync);
		} else {
			zt_draft_line(draft, "file delete f%u", file);
			exists[file] = false;
		}
	}
	zt_draft_line(draft, "unmount");
	zt_draft_line(draft, "mount %s", type);
}

void zt_theme_btrfs(struct draft *draft)
{
	zt_text_printf(draft->header, "allow-log \"BTRFS *: zoned: disabling async discard\"\n");
	if (zt_draft_holds(draft, "kernel>=6.8") && zt_draft_chance(draft, 40)) {
		use_files(draft, "btrfs", " discard=async");
		return;
	}
	use_files(draft, "btrfs",
		  PICK_WORD(draft, "", " compress-force=lzo", " compress=zlib", " compress=zstd",
			    " nodatasum", " notreelog", " flushoncommit"));
}

void zt_theme_f2fs(struct draft *draft)
{
	use_files(draft, "f2fs",
		  PICK_WORD(draft, "", " active_logs=2", " noinline_data", " fsync_mode=strict",
			    " noextent_cache"));
}
