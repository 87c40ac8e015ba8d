// SPDX-License-Identifier: GPL-2.0-or-later
/* Groups the lines of the kernel log into messages, and tells where a message comes from. */
#include "check/invariants/log_messages.h"

#include <ctype.h>

#include "base/text.h"
#include "trace/bug_report.h"

static const char *text_at(const struct zt_trace *trace, size_t at)
{
	return at < trace->by_kind[ZT_EV_KERNEL_LOG].count ? zt_log_line(trace, at)->text ?: ""
							   : "";
}

/* Sanitizers and lockdep draw such a line above a report. */
static bool is_rule(const char *line)
{
	return zt_starts_with(line, "========");
}

static struct zt_log_message warning_at(const struct zt_trace *trace, struct zt_log_message single)
{
	const struct zt_event *headline = NULL;

	for (size_t at = single.end; at < trace->by_kind[ZT_EV_KERNEL_LOG].count; at++) {
		const char *line = text_at(trace, at);
		bool opens = strstr(line, "WARNING:") || zt_starts_with(line, "UBSAN:") ||
			     zt_starts_with(line, "kernel BUG at");

		/* Where two are interleaved, a mark for one must not excuse the other. */
		if (strstr(line, "[ cut here ]") ||
		    (headline && (opens || zt_log_starts_bug_report(line))))
			break;
		if (opens)
			headline = zt_log_line(trace, at);
		if (strstr(line, "[ end trace"))
			return headline ? (struct zt_log_message){ headline, single.start, at + 1 }
					: single;
	}
	return single;
}

/* A report ends with a second rule if it has one, and else with its last stack. */
static struct zt_log_message report_at(const struct zt_trace *trace, size_t start, size_t headline)
{
	struct zt_log_message message = { zt_log_line(trace, headline), start, headline + 1 };

	for (size_t at = headline + 1; at < trace->by_kind[ZT_EV_KERNEL_LOG].count; at++) {
		const char *line = text_at(trace, at);

		if (zt_log_starts_bug_report(line) ||
		    (is_rule(line) && zt_log_starts_bug_report(text_at(trace, at + 1))))
			break;
		if (is_rule(line) || strstr(line, "</TASK>"))
			message.end = at + 1;
		if (is_rule(line))
			break;
	}
	return message;
}

struct zt_log_message zt_log_message_at(const struct zt_trace *trace, size_t start)
{
	struct zt_log_message single = { zt_log_line(trace, start), start, start + 1 };
	/* lockdep leaves an empty line above its rule. */
	size_t rule = start + (!*text_at(trace, start) && is_rule(text_at(trace, start + 1)));
	size_t headline = rule + is_rule(text_at(trace, rule));

	if (strstr(text_at(trace, start), "[ cut here ]"))
		return warning_at(trace, single);
	if (zt_log_starts_bug_report(text_at(trace, headline)))
		return report_at(trace, start, headline);
	return single;
}

char *zt_log_message_summary(const struct zt_trace *trace, const struct zt_log_message *message)
{
	struct zt_text out = { 0 };
	const char *joint = ": ";

	zt_text_printf(&out, "%s", message->headline->text ?: "");
	/* lockdep lists a circle backwards, in lines such as "-> #2 (&mm->mmap_lock){++++}". */
	for (size_t at = message->end; at-- > message->start;) {
		const char *link = strstr(text_at(trace, at), "-> #");
		const char *name = link ? strchr(link, '(') : NULL;
		const char *end = name ? strstr(name, "){") : NULL;

		if (!end)
			continue;
		zt_text_printf(&out, "%s%.*s", joint, (int)(end - name - 1), name + 1);
		joint = ", then ";
	}
	return zt_text_take(&out);
}

/* Whether a word of @line begins with one of @words, which are separated by spaces. */
static bool mentions(const char *line, const char *words)
{
	for (size_t length; *words; words += length + (words[length] == ' ')) {
		length = strcspn(words, " ");
		for (const char *at = line; *at; at++)
			if ((at == line || !isalnum((unsigned char)at[-1])) &&
			    !strncasecmp(at, words, length))
				return true;
	}
	return false;
}

static bool concerns_our_io(const struct zt_trace *trace, const char *line)
{
	const struct zt_facts *facts = &trace->facts;
	const char *device = zt_facts_get(facts, ZT_FACT_DEVICE) ?: "";
	bool stacked = zt_facts_has(facts, ZT_HAS_STACKED);

	/* This line of a warning names every loaded driver. */
	if (strstr(line, "Modules linked in:"))
		return false;
	if (mentions(line, "blk block/ bio_ zonetest zoned zonefs io_uring iou- iomap mq-deadline "
			   "dd_ bfq kyber elevator sbitmap null_blk nullb bpf trace_ ftrace") ||
	    mentions(line, strrchr(device, '/') ? strrchr(device, '/') + 1 : device))
		return true;
	if ((stacked || !zt_facts_is(facts, ZT_FACT_DRIVER, "scsi")) && mentions(line, "nvme"))
		return true;
	if ((stacked || !zt_facts_is(facts, ZT_FACT_DRIVER, "nvme")) &&
	    mentions(line, "sd scsi ata libata mpt3sas virtio_blk loop zloop ublk"))
		return true;
	if (stacked && mentions(line, "dm- dm_ device-mapper"))
		return true;
	/* A fault of the drive's bus or of its DMA is logged by those layers. */
	if (mentions(line, "DMAR IO_PAGE_FAULT AER: swiotlb"))
		return true;
	return trace->by_kind[ZT_EV_EXEC_BEGIN].count && mentions(line, "btrfs f2fs xfs");
}

bool zt_log_message_is_unrelated(const struct zt_trace *trace, const struct zt_log_message *message)
{
	if (!strstr(message->headline->text ?: "", ": "))
		return false;
	for (size_t at = message->start; at < message->end; at++)
		if (concerns_our_io(trace, text_at(trace, at)))
			return false;
	return true;
}
