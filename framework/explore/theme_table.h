/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every theme of a generated workload. THEME(NAME, SHARE, ...) is written by zt_theme_NAME(), and
 * the rest of its row sets members of struct theme in generate.c.
 *
 * Most parts of a workload are drawn by SHARE. One more part takes the theme that has been
 * featured least, among those with a .period, and each time counts as that many. So a slow theme
 * has a long period.
 */

/* commands.c */
THEME(untried, 6)
THEME(single, 10)
THEME(burst, 4)
THEME(size_limit, 2)
THEME(capacity, 2)
THEME(race, 4)
THEME(together, 2)
THEME(misplaced, 2)
THEME(many_zones, 4)
THEME(look, 2)
THEME(select_all, 3, .is = WHOLE_DEVICE)
THEME(conventional, 3, .needs = "has:conventional", .is = WHOLE_DEVICE)
THEME(zrwa, 12, .period = 1, .needs = "has:zrwa")
THEME(extension, 8, .period = 1, .needs = "has:zde")
THEME(raw, 0, .period = 2, .needs = "has:passthrough !has:metadata", .is = GUEST_ONLY)

/* known_results.c */
THEME(ordered, 1, .period = 1)
THEME(refused, 0, .period = 2)
THEME(batched, 0, .period = 4, .needs = "driver!=dm")
THEME(passed, 0, .period = 3, .needs = "has:passthrough has:qemu-quirks kernel>=6.12")
THEME(crossed, 0, .period = 4,
      .needs = "zone-capacity=zone-size zone-size<=4M has:write-plugging driver!=dm !has:multipath")
THEME(malformed, 0, .period = 1, .is = WHOLE_DEVICE)
THEME(cached, 0, .period = 2, .needs = "has:data")
THEME(reported, 0, .period = 2, .is = WHOLE_DEVICE)
THEME(large, 0, .period = 3)
THEME(traced, 0, .period = 3, .needs = "has:blktrace", .is = GUEST_ONLY | LAST | NO_WITNESS)
THEME(changed, 0, .period = 2, .is = GUEST_ONLY)
THEME(recovery, 0, .period = 16, .needs = "driver=nvme has:qemu",
      .is = GUEST_ONLY | LAST | NO_WITNESS)
THEME(failed, 8, .period = 1, .needs = "has:injection", .is = GUEST_ONLY)
THEME(unflushed, 0, .period = 4, .needs = "has:injection has:write-cache", .is = GUEST_ONLY)
THEME(lost, 0, .period = 16, .needs = "has:injection has:multipath",
      .is = GUEST_ONLY | ALONE | NO_WITNESS)
THEME(retried, 8, .period = 1, .needs = "has:injection", .is = GUEST_ONLY)
THEME(late, 0, .period = 4, .needs = "has:injection", .is = GUEST_ONLY | LAST)
THEME(degraded, 0, .period = 3, .needs = "has:degrade", .is = GUEST_ONLY | LAST)
THEME(outage, 0, .period = 8, .needs = "has:injection", .is = GUEST_ONLY | LAST | NO_WITNESS)

/* created_devices.c */
THEME(created, 0, .period = 1, .is = GUEST_ONLY | ALONE | NO_WITNESS)

/*
 * file_systems.c. Older kernels fail a good append to zonefs, and mkfs.btrfs can fail on
 * conventional zones.
 */
THEME(zonefs, 0, .period = 2, .needs = "kernel>=6.8", .is = GUEST_ONLY | ALONE)
THEME(btrfs, 0, .period = 12,
      .needs = "zone-capacity>=4M zone-size<=1G zones>=48 block-size<=4K open-zones>=14 "
	       "!has:metadata !has:on-multipath !has:conventional has:data",
      .is = GUEST_ONLY | ALONE | NO_WITNESS)
THEME(f2fs, 0, .period = 8, .needs = "geometry=faulty-single|f2fs",
      .is = GUEST_ONLY | ALONE | NO_WITNESS)
