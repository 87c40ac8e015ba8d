/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Carries out one I/O command through the NVMe target, with the fault that is armed for it. */
#ifndef ZT_VM_PROXY_DEVICE_H
#define ZT_VM_PROXY_DEVICE_H

#include "base/vec.h"
#include "vm/proxy/medium.h"

struct armed_fault {
	struct zt_proxy_fault fault;
	uint64_t matched;
	uint32_t fired;
};

struct device {
	struct medium medium;
	ZT_VEC(struct armed_fault) faults;
	uint64_t reported_zone; /* as in struct zt_proxy_reply */
	bool recording;
	ZT_VEC(struct zt_proxy_event) events;
	uint32_t events_lost;
};

/* What to send to the driver. */
struct answer {
	ZT_VEC(struct pdu *) pdus; /* none if the command is lost */
	uint64_t due;
	struct zt_proxy_event event;
};

/* Set the path and the queue of answer->event first. False if the connection must close. */
bool device_execute(struct device *device, int target, struct pdu *pdu, struct answer *answer);
/* The fault that strikes @command now, or one without an effect. NULL is an Identify of the zones.
 */
struct zt_proxy_fault device_fault_for(struct device *device, const struct zt_proxy_event *command);
/* Carries out ZT_EFFECT_BYTE, if @pdu has that much data. */
void device_set_byte(const struct zt_proxy_fault *fault, struct pdu *pdu);
/* Sets the event's time. */
void device_record(struct device *device, struct zt_proxy_event event);
void answer_free(struct answer *answer);

#endif
