// SPDX-License-Identifier: GPL-2.0-or-later
/* Judges the kernel's log: no warning that the case does not declare. */
#include <fnmatch.h>
#include <string.h>
#include <syslog.h>

#include "base/units.h"
#include "check/event_sets.h"
#include "check/invariants/invariants.h"
#include "check/invariants/log_messages.h"
#include "trace/bug_report.h"

/* Half the time after which the kernel's watchdogs report a CPU. */
#define LONG_PAUSE_NS (10 * ZT_NS_PER_S)

/* Lines that tell of the machine's load, not of the kernel's health. */
static const char *const harmless_lines[] = {
	"*hrtimer: interrupt took*",
	"*perf: interrupt took too long*",
	"*clocksource:*",
	"*sched: RT throttling activated*",
	"*sched: DL replenish lagged*",
	"*workqueue: * hogged CPU *",
	/* In each stack dump after the first warning of a boot. */
	"Tainted: \\[*",
	/* Many mounts in a row do this. Had it been warnings, the first hundred would show. */
	"*btrfs_printk: * callbacks suppressed*",
	/* Many new disks in a row do this. The lines that it stands for are no warnings. */
	"set_capacity_and_notify: * callbacks suppressed*",
	/* Said when an unmount overtakes the notice of an error, so it may come after its case. */
	"*: lost filesystem error report for type *",
	/* Said once in a boot, to whoever first uses passthrough on a controller without SGLs. */
	"*using unchecked * buffer*",
	/* Said to whoever opens a new disk's node while the kernel is still adding the disk. */
	"block device autoloading is deprecated*",
	/* Said when device-mapper loads, about the kernel's configuration. */
	"device-mapper: core: CONFIG_IMA_DISABLE_HTABLE is disabled*",
};

/* What the NVMe driver logs while it recovers from a time-out or resets a controller. */
static const char *const nvme_recovery_lines[] = {
	"*timeout, *",
	"*: Abort status: *",
	"*: resetting controller*",
	"*: controller is down; will reset*",
	"*faulty power saving mode*",
	"*nvme_core.default_ps_max_latency_us*",
};

/* A pattern must spell each of these words out to allow a line that has it. */
static const char *const alarm_words[] = {
	"BUG:", "KASAN", "KFENCE", "KCSAN", "UBSAN", "Call Trace"
};

static bool fits_any(const char *const *patterns, size_t count, const char *line)
{
	for (size_t i = 0; i < count; i++)
		if (!fnmatch(patterns[i], line, 0))
			return true;
	return false;
}

/* Whether a pattern that fits the line could be meant for something less serious. */
static bool fits_by_accident(const char *pattern, const char *anywhere, const char *line)
{
	ZT_AUTOFREE char *first_word = zt_strndup(line, strcspn(line, " :"));
	ZT_AUTOFREE char *device = zt_strndup(line, strcspn(line, ":") + 2);

	if (!pattern[strspn(pattern, "*? ")])
		return true;
	for (size_t i = 0; i < ZT_COUNT(alarm_words); i++) {
		ZT_AUTOFREE char *word = zt_strndup(alarm_words[i], strcspn(alarm_words[i], ":"));

		if (strstr(line, alarm_words[i]) && !strstr(pattern, word))
			return true;
	}
	if (zt_log_starts_bug_report(line))
		return !strstr(pattern, strstr(line, "cut here") ? "cut here" : first_word);
	/* "nvme nvme*" names the controller and no message, so it allows only a recovery. */
	return zt_starts_with(line, "nvme") && strstr(line, ": ") &&
	       !fnmatch(anywhere, device, 0) &&
	       !fits_any(nvme_recovery_lines, ZT_COUNT(nvme_recovery_lines), line);
}

static bool is_declared(const struct zt_trace *trace, const char *line)
{
	zt_list_for_each(event, trace, trace->by_kind[ZT_EV_LOG_ALLOW]) {
		ZT_AUTOFREE char *anywhere = zt_format("*%s*", event->text ?: "");

		if (!fnmatch(anywhere, line, 0) &&
		    !fits_by_accident(event->text ?: "", anywhere, line))
			return true;
	}
	return false;
}

enum failures {
	NO_FAILURE,
	ONLY_PASSTHROUGH, /* of the case's own commands, in a guest */
	SOME_FAILURE,
};

/*
 * The kernel logs every request that fails; whether it should have failed is judged elsewhere. The
 * NVMe driver leaves out a user's passthrough commands, unless the machine's owner asks for them.
 */
static bool tells_of_failed_request(const char *line, enum failures failures)
{
	if (!fnmatch("nvme*n*: *(sct 0x* / sc 0x*)*", line, 0))
		return failures == SOME_FAILURE;
	return failures && (!fnmatch("* error, dev *, sector * op 0x*", line, 0) ||
			    !fnmatch("zloop: Zone *: unaligned write: *", line, 0) ||
			    !fnmatch("zloop: Zone *: failed *write sector *", line, 0) ||
			    !fnmatch("*: * callbacks suppressed*", line, 0));
}

static enum failures find_failures(const struct zt_trace *trace)
{
	enum failures found = NO_FAILURE;

	zt_vec_for_each(request, &trace->requests) {
		if (request->life.status && !(request->life.flags & ZT_F_PASSTHROUGH))
			return SOME_FAILURE;
		if (request->life.status)
			found = ONLY_PASSTHROUGH;
	}
	zt_vec_for_each(command, &trace->commands) {
		if (!command->result || !command->result->status)
			continue;
		if (!(command->result->flags & ZT_F_PASSTHROUGH))
			return SOME_FAILURE;
		found = ONLY_PASSTHROUGH;
	}
	/* The kernel sends passthrough commands of its own when it recovers or scans. */
	if (found && (!zt_facts_get(&trace->facts, ZT_FACT_QEMU) ||
		      zt_facts_has(&trace->facts, ZT_HAS_INJECTION) ||
		      trace->by_kind[ZT_EV_EXEC_BEGIN].count))
		return SOME_FAILURE;
	return found;
}

static bool is_allowed(const struct zt_trace *trace, const struct zt_event *event,
		       enum failures failures)
{
	const char *line = event->text ?: "";

	if (event->level > LOG_WARNING)
		return true;
	if (!zt_log_starts_bug_report(line) &&
	    (fits_any(harmless_lines, ZT_COUNT(harmless_lines), line) ||
	     tells_of_failed_request(line, failures)))
		return true;
	return is_declared(trace, line);
}

/* The kernel's watchdogs also fire if the host stops the whole guest for long enough. */
static bool is_caused_by_host(const struct zt_trace *trace, const char *line)
{
	return zt_facts_number(&trace->facts, ZT_FACT_HOST_WAIT) >= LONG_PAUSE_NS &&
	       (strstr(line, "rcu: ") || strstr(line, "soft lockup"));
}

static void report(const struct zt_trace *trace, const struct zt_log_message *message,
		   struct zt_verdict *verdict)
{
	const struct zt_event *headline = message->headline;
	struct zt_finding_spec spec = { ZT_CHECK_LOG, headline };
	ZT_AUTOFREE char *summary = zt_log_message_summary(trace, message);
	bool earlier = headline->flags & ZT_F_EARLIER;
	/* A throwaway guest runs nothing else, so every warning in it counts. */
	bool in_guest = zt_facts_get(&trace->facts, ZT_FACT_QEMU) ||
			zt_facts_has(&trace->facts, ZT_FACT_GUEST);

	if (!in_guest && zt_log_message_is_unrelated(trace, message))
		spec.check = ZT_CHECK_EVIDENCE_MACHINE;
	else if (is_caused_by_host(trace, headline->text ?: ""))
		spec.broken = true;
	else if (earlier)
		spec.what = "the kernel log was clean before the case began";
	zt_verdict_add(verdict, &spec,
		       earlier ? "no warning at boot or between cases"
			       : "no warning that the case does not declare",
		       summary);
}

static void judge_messages(const struct zt_trace *trace, bool bug_reports, enum failures failures,
			   struct zt_verdict *verdict)
{
	for (size_t at = 0; at < trace->by_kind[ZT_EV_KERNEL_LOG].count;) {
		struct zt_log_message message = zt_log_message_at(trace, at);
		bool skipped =
			zt_log_starts_bug_report(message.headline->text ?: "") != bug_reports;
		bool allowed = true;

		for (; at < message.end; at++)
			allowed = allowed &&
				  (skipped || is_allowed(trace, zt_log_line(trace, at), failures));
		if (!allowed)
			report(trace, &message, verdict);
	}
}

void zt_judge_kernel_log(const struct zt_trace *trace, struct zt_verdict *verdict)
{
	enum failures failures =
		trace->by_kind[ZT_EV_KERNEL_LOG].count ? find_failures(trace) : NO_FAILURE;

	/* Reports of bugs come first, because the user reads the first finding. */
	judge_messages(trace, true, failures, verdict);
	judge_messages(trace, false, failures, verdict);
}
