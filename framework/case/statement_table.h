/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every statement of the case language. The parser, the executor, the shrinker and the writer of
 * generated cases all follow this table. After its fixed columns, a row sets members of struct
 * zt_statement.
 *
 * HEADER(NAME, READ, ...) is a line before the first step. READ is a function in parse_header.c.
 *
 * COMMAND(NAME, OP, OPERANDS, ...) sends ZT_OP_OP to the device. In framework/workload/submit,
 * route.c says how io_uring does that, and syscall.c how a system call does.
 *
 * ACTION(ID, NAME, RUN, ...) is any other line in a step, and declares ZT_DO_ID. The parser counts
 * its words and checks the first against .choices. The executor then calls RUN, which may be in any
 * file of framework/workload.
 */

HEADER("title", read_title, FORM("TEXT", 1, MANY), .is = IS(FREE_TEXT))
HEADER("requires", read_requires, FORM("CONDITION...", 1, MANY), .is = IS(CONDITIONAL))
HEADER("route", read_routes, FORM("passthrough|block...", 1, MANY))
HEADER("engine", read_engines, FORM("uring|aio|sync...", 1, MANY))
HEADER("geometry", read_geometries, FORM("NAME...", 1, MANY))
HEADER("drivers", read_drivers, FORM("some|all", 1, 1), .choices = "some|all")
HEADER("scheduler", read_schedulers, FORM("NAME...", 1, MANY), .is = IS(DROPPABLE))
HEADER("isolated", read_isolated, FORM("", 0, 0))
HEADER("timeout", read_timeout, FORM("TIME", 1, 1))
HEADER("cpus", read_cpus, FORM("COUNT", 1, 1))
HEADER("witness", read_witness, FORM("NAME [KEY=VALUE...]", 1, MANY),
       .is = IS(CONDITIONAL) | IS(DROPPABLE))
HEADER("probe", read_probe, FORM("tracepoint SYSTEM:NAME | function NAME [MEMBER...]", 2, MANY),
       .is = IS(CONDITIONAL) | IS(DROPPABLE))
HEADER("layers", read_layers, FORM("[binary=FILE] [function=NAME]...", 0, MANY))
HEADER("zone", read_zones, FORM("NAME[=NUMBER]...", 1, MANY))
HEADER("zones", read_group, FORM("NAME COUNT", 2, 2))
HEADER("queue", read_setting, FORM("NAME VALUE", 2, 2), .is = IS(CONDITIONAL) | IS(DROPPABLE))
HEADER("sysfs", read_setting, FORM("PATH VALUE", 2, 2), .is = IS(CONDITIONAL) | IS(DROPPABLE))
HEADER("allow-log", read_allow_log, FORM("GLOB", 1, MANY), .is = IS(CONDITIONAL))
HEADER("readback", read_readback, FORM("all|sample|off", 1, 1), .choices = "all|sample|off")

COMMAND("append", APPEND, TAKES(ZONES) | TAKES(SIZE) | TAKES(DATA) | TAKES(FUA))
COMMAND("write", WRITE, TAKES(ZONES) | TAKES(SIZE) | TAKES(DATA) | TAKES(FUA))
COMMAND("read", READ, TAKES(ZONES) | TAKES(SIZE) | TAKES(DATA))
COMMAND("write-zeroes", WRITE_ZEROES, TAKES(ZONES) | TAKES(SIZE))
COMMAND("fill", WRITE_ZEROES, TAKES(ZONES) | TAKES(SIZE), .modes = ZT_MODE_FILL)
COMMAND("discard", DISCARD, TAKES(ZONES) | TAKES(SIZE), .needs = "has:discard")
COMMAND("flush", FLUSH, 0)
COMMAND("open", OPEN, TAKES(ZONES) | TAKES(RANGE))
COMMAND("close", CLOSE, TAKES(ZONES) | TAKES(RANGE))
COMMAND("finish", FINISH, TAKES(ZONES) | TAKES(RANGE))
COMMAND("reset", RESET, TAKES(ZONES) | TAKES(RANGE))
COMMAND("offline", OFFLINE, TAKES(ZONES))
COMMAND("reset-all", RESET_ALL, TAKES(URING), .reach = "a command for all zones")
COMMAND("open-all", OPEN, 0, .flags = ZT_F_ALL, .reach = "a command for all zones")
COMMAND("close-all", CLOSE, 0, .flags = ZT_F_ALL, .reach = "a command for all zones")
COMMAND("finish-all", FINISH, 0, .flags = ZT_F_ALL, .reach = "a command for all zones")
COMMAND("offline-all", OFFLINE, 0, .flags = ZT_F_ALL, .reach = "a command for all zones")
COMMAND("report", REPORT, TAKES(ZONES) | TAKES(LESS))
COMMAND("set-extension", SET_EXTENSION, TAKES(ZONES), .needs = "has:zde")
COMMAND("zrwa-open", OPEN, TAKES(ZONES), .flags = ZT_F_ZRWA, .needs = "has:zrwa")
COMMAND("zrwa-flush", ZRWA_FLUSH, TAKES(ZONES) | TAKES(SIZE), .needs = "has:zrwa")
COMMAND("nvme", OTHER, TAKES(WORDS) | TAKES(ZONES) | TAKES(SIZE) | TAKES(DATA) | TAKES(LESS),
	.flags = ZT_F_RAW, .reach = "a raw NVMe command")

ACTION(STATE, "state", zt_workload_check_state, .op = ZT_OP_REPORT,
       .takes = TAKES(ZONES) | TAKES(STATE))
ACTION(COMPARE_REPORTS, "compare-reports", zt_workload_compare_reports, FORM("", 0, 0))
ACTION(EXEC, "exec", zt_workload_run_exec, FORM("COMMAND", 1, MANY), .is = IS(FREE_TEXT),
       .reach = "an external command")
ACTION(SPAWN, "spawn", zt_workload_start_background, FORM("COMMAND", 1, MANY), .is = IS(FREE_TEXT),
       .reach = "an external command")
ACTION(CONTROLLER, "controller", zt_workload_start_background, FORM("reset|stall|watch", 1, 1),
       .choices = "reset|stall|watch", .needs = "driver=nvme", .reach = "controller recovery")
ACTION(RESCAN, "rescan", zt_workload_rescan, FORM("[twice]", 0, 1), .is = IS(MAY_RACE),
       .needs = "driver=nvme|scsi|dm")
ACTION(SUSPEND, "suspend", zt_workload_suspend, FORM("", 0, 0), .is = IS(MAY_RACE),
       .needs = "driver=dm")
ACTION(SET, "set", zt_workload_set, FORM("NAME VALUE...", 2, MANY), .is = IS(MAY_RACE))
ACTION(CREATE, "create", zt_workload_create,
       FORM("NAME DRIVER [SETTING...] [-> refused|LIMIT...]", 2, MANY))
ACTION(RELOAD, "reload", zt_workload_create,
       FORM("NAME DRIVER [SETTING...] [-> refused|LIMIT...]", 2, MANY), .is = IS(MAY_RACE))
ACTION(REBIND, "rebind", zt_workload_rebind, FORM("", 0, 0))
ACTION(REMOVE, "remove", zt_workload_remove, FORM("[NAME]", 0, 1), .is = IS(MAY_RACE))
ACTION(MOUNT, "mount", zt_workload_mount, FORM("zonefs|btrfs|f2fs [OPTIONS]", 1, 2),
       .choices = "zonefs|btrfs|f2fs", .reach = "a file system")
ACTION(FILE, "file", zt_workload_file, FORM("write|truncate|delete NAME [SIZE] [OPTION...]", 2, 6),
       .choices = "write|truncate|delete")
ACTION(BLKTRACE, "blktrace", zt_workload_blktrace,
       FORM("setup|start|stop|teardown|enable|disable|filter|bad-setup", 1, 1),
       .choices = "setup|start|stop|teardown|enable|disable|filter|bad-setup",
       .needs = "has:blktrace")
ACTION(UNMOUNT, "unmount", zt_workload_unmount, FORM("", 0, 0))
ACTION(INJECT, "inject", zt_workload_inject, FORM("OP [ZONES] [nth=N] [times=N] EFFECT", 2, MANY),
       .reach = "an injected fault")
ACTION(DEGRADE, "degrade", zt_workload_degrade, FORM("ZONES read-only|offline", 2, 2),
       .needs = "has:degrade")
ACTION(PATH, "path", zt_workload_set_path, FORM("0|1 down|up", 2, 2), .choices = "0|1",
       .is = IS(MAY_RACE), .needs = "has:injection", .reach = "the loss of a path")
ACTION(POWER_CUT, "power-cut", zt_workload_cut_power, FORM("[seed=N]", 0, 1),
       .needs = "has:injection", .reach = "a power cut")
ACTION(WAIT, "wait", zt_workload_run_wait, FORM("", 0, 0))

ACTION(STEP, "step", zt_workload_run_block, FORM("NAME", 1, 1), .is = IS(BLOCK))
ACTION(REPEAT, "repeat", zt_workload_run_block, FORM("COUNT", 1, 1),
       .is = IS(BLOCK) | IS(DROPPABLE))
ACTION(EACH, "each", zt_workload_run_each, FORM("GROUP", 1, 1), .is = IS(BLOCK))
ACTION(ON, "on", zt_workload_run_on, FORM("NAME...", 1, MANY), .is = IS(BLOCK))
ACTION(RACE, "race", zt_workload_run_commands, FORM("", 0, 0),
       .is = IS(BLOCK) | IS(OF_COMMANDS) | IS(DROPPABLE))
ACTION(BATCH, "batch", zt_workload_run_commands, FORM("", 0, 0),
       .is = IS(BLOCK) | IS(OF_COMMANDS) | IS(DROPPABLE), .modes = ZT_MODE_BATCH)
ACTION(LINK, "link", zt_workload_run_commands, FORM("", 0, 0),
       .is = IS(BLOCK) | IS(OF_COMMANDS) | IS(DROPPABLE), .modes = ZT_MODE_LINK)
