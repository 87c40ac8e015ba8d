// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks what blktrace's records hold beside the I/O: numbering, notes and payload sizes. */
#include <endian.h>

#include "check/tracers/tracers.h"
#include "trace/schema.h"

static void check_sequences(const struct zt_tracer_check *tracer_check)
{
	static const struct zt_finding_spec spec = { ZT_CHECK_TRACER_SEQUENCE,
						     .needs_all_events = true };
	struct zt_map last = {};

	zt_vec_for_each(given, &tracer_check->given) {
		const struct zt_event *event = given->event;
		uint64_t *sequence = zt_map_at(&last, (uint64_t)event->dev << 16 | event->cpu);

		if (event->sequence != *sequence + 1)
			zt_tracer_check_report(
				tracer_check, &spec, ZT_FMT("sequence=%u", (uint32_t)*sequence + 1),
				ZT_FMT("sequence=%u on CPU %u", event->sequence, event->cpu));
		*sequence = event->sequence;
	}
	zt_map_free(&last);
}

static void check_payload(const struct zt_tracer_check *tracer_check, const struct zt_event *event)
{
	ZT_AUTOFREE char *what = zt_format("gives %s its payload", zt_kind_name(event->kind));
	struct zt_finding_spec spec = { ZT_CHECK_TRACER_PAYLOAD, .what = what };
	size_t skipped = event->code & ZT_BLK_HAD_CGROUP && event->kind != ZT_EV_QUEUE ? 8 : 0;
	size_t size = event->kind == ZT_EV_UNPLUG || event->kind == ZT_EV_SPLIT ? 8 : 0;
	uint32_t target;

	size = skipped + (event->kind == ZT_EV_REMAP ? 16 : size);
	if (event->payload_size != size) {
		zt_tracer_check_report(tracer_check, &spec, ZT_FMT("%zu bytes", size),
				       ZT_FMT("%u bytes", event->payload_size));
	} else if (event->kind == ZT_EV_REMAP && event->text) {
		memcpy(&target, event->text + skipped + sizeof(target), sizeof(target));
		if (be32toh(target) != event->dev)
			zt_tracer_check_report(tracer_check, &spec,
					       ZT_FMT("device_to=%#x", event->dev),
					       ZT_FMT("device_to=%#x", be32toh(target)));
	}
}

/* A thread is named once, before its first record. BPF has its name from then if that is a Q. */
static void check_names(const struct zt_tracer_check *tracer_check, const struct zt_map *notes)
{
	static const struct zt_finding_spec spec = { ZT_CHECK_TRACER_NOTES,
						     .what = "names each process",
						     .needs_all_events = true };
	struct zt_map seen = {};

	zt_vec_for_each(wanted, &tracer_check->wanted) {
		const struct zt_event *event = wanted->event;
		uint64_t number = zt_map_get(notes, event->pid);
		const char *name =
			number ? tracer_check->trace->witnessed.items[number - 1].text : NULL;

		if (!wanted->paired || (*zt_map_at(&seen, event->pid))++)
			continue;
		if (!name)
			zt_tracer_check_report(tracer_check, &spec,
					       ZT_FMT("a note for pid %u", event->pid), "none");
		else if (event->kind == ZT_EV_QUEUE && event->pid && event->text &&
			 strcmp(name, event->text) != 0)
			zt_tracer_check_report(tracer_check, &spec, event->text, name);
	}
	zt_map_free(&seen);
}

static void check_notes(const struct zt_tracer_check *tracer_check)
{
	static const struct zt_finding_spec clock = { ZT_CHECK_TRACER_NOTES,
						      .what = "notes the time of day" };
	static const struct zt_finding_spec message = {
		ZT_CHECK_TRACER_NOTES, .what = "passes messages on as its mask says"
	};
	static const struct zt_finding_spec writer = { ZT_CHECK_TRACER_NOTES,
						       .what = "names the writer of a message" };
	uint64_t mask = zt_tracer_check_fact(tracer_check, "mask");
	bool wants_message = !mask || mask & ZT_TC_NOTIFY;
	bool has_clock = false, has_message = false;
	struct zt_map names = {};

	zt_vec_for_each(event, &tracer_check->trace->witnessed) {
		if (event->witness != tracer_check->witness)
			continue;
		has_clock |= event->kind == ZT_EV_WALL_CLOCK;
		if (event->kind == ZT_EV_MESSAGE && event->text &&
		    !strcmp(event->text, ZT_BLK_GREETING)) {
			has_message = true;
			if (!event->pid)
				zt_tracer_check_report(tracer_check, &writer, "its pid", "pid 0");
		}
		if (event->kind == ZT_EV_PROCESS && !zt_map_get(&names, event->pid))
			*zt_map_at(&names, event->pid) =
				event - tracer_check->trace->witnessed.items + 1;
	}
	if (!has_clock)
		zt_tracer_check_report(tracer_check, &clock, "a note", "none");
	if (has_message != wants_message)
		zt_tracer_check_report(tracer_check, &message,
				       wants_message ? ZT_BLK_GREETING : "none",
				       has_message ? ZT_BLK_GREETING : "none");
	if (!zt_tracer_check_fact(tracer_check, "overflow"))
		check_names(tracer_check, &names);
	zt_map_free(&names);
}

void zt_tracer_check_records(const struct zt_tracer_check *tracer_check)
{
	check_sequences(tracer_check);
	zt_vec_for_each(given, &tracer_check->given)
		check_payload(tracer_check, given->event);
	check_notes(tracer_check);
}
