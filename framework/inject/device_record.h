/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events device.receive and device.complete: whether they agree with the driver's events. */
#ifndef ZT_INJECT_DEVICE_RECORD_H
#define ZT_INJECT_DEVICE_RECORD_H

#include "inject/proxy_protocol.h"
#include "trace/trace.h"

bool zt_device_keeps_record(const struct zt_facts *facts);
bool zt_device_has_record(const struct zt_trace *trace);
void zt_device_declare_record(struct zt_facts *facts);
/* The device's record is whole up to this time. */
uint64_t zt_device_record_end(const struct zt_trace *trace);

/* An event's queue and command id, in 32 bits. */
uint64_t zt_device_tag(const struct zt_event *event);
/* Whether @received is the command of @setup, as far as it tells. */
bool zt_device_received(const struct zt_event *setup, const struct zt_event *received,
			bool tells_fua);
/* Equal for a device.complete event and the nvme.complete that agrees with it. */
uint64_t zt_device_answer_key(const struct zt_event *event);
/* Whether an nvme.complete event passes an answer on. If not, the driver gave the command up. */
bool zt_is_device_answer(const struct zt_event *completion);

/*
 * Adds what QEMU saw of the requests of an indexed trace. @seen may also hold the commands of other
 * devices. The trace must be indexed again before any use but saving.
 */
void zt_device_record_merge(struct zt_trace *trace, const zt_proxy_events *seen);

#endif
