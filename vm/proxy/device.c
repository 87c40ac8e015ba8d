// SPDX-License-Identifier: GPL-2.0-or-later
/* Carries out one I/O command through the NVMe target, with the fault that is armed for it. */
#include "vm/proxy/device.h"

#include "base/units.h"

#define MAX_EVENTS 2000000U
#define BLOCK_COUNT_MASK 0xffffU
#define CORRUPT_BYTES 16U

void device_record(struct device *device, struct zt_proxy_event event)
{
	event.time = zt_now();
	if (device->recording && device->events.count == MAX_EVENTS)
		device->events_lost++;
	else if (device->recording)
		zt_vec_push(&device->events, event);
}

static void describe(const struct medium *medium, const struct command *command,
		     struct zt_proxy_event *event)
{
	bool transfers = command->opcode == OP_READ || command->opcode == OP_WRITE ||
			 command->opcode == OP_APPEND || command->opcode == OP_WRITE_ZEROES;

	event->kind = ZT_PROXY_RECEIVED;
	event->opcode = command->opcode;
	event->command_id = command->id;
	event->cdw12 = command->cdw12;
	event->cdw13 = command->cdw13;
	event->place = zt_proxy_place(command->lba, medium->block_size);
	event->size =
		transfers ? ((command->cdw12 & BLOCK_COUNT_MASK) + 1) * medium->block_size : 0;
}

static bool matches(const struct medium *medium, const struct zt_proxy_fault *fault,
		    const struct zt_proxy_event *command)
{
	bool in_zones = !fault->zone_count;

	if (!command)
		return fault->opcode == ZT_PROXY_IDENTIFY;

	for (uint32_t i = 0; i < fault->zone_count; i++)
		in_zones |= fault->zones[i] == command->place / medium->zone_size;
	return in_zones && fault->opcode == command->opcode &&
	       (fault->action == ZT_PROXY_ANY ||
		(uint32_t)fault->action == (command->cdw13 & 0xff));
}

/* Every matching fault counts the command. Of several that are due, the first strikes. */
struct zt_proxy_fault device_fault_for(struct device *device, const struct zt_proxy_event *command)
{
	struct zt_proxy_fault chosen = { .effect = ZT_EFFECT_NONE };

	zt_vec_for_each(armed, &device->faults) {
		if (!matches(&device->medium, &armed->fault, command))
			continue;
		if (++armed->matched >= armed->fault.nth && armed->fired < armed->fault.times &&
		    !chosen.effect) {
			armed->fired++;
			chosen = armed->fault;
		}
	}
	return chosen;
}

void device_set_byte(const struct zt_proxy_fault *fault, struct pdu *pdu)
{
	uint8_t *data = pdu_data(pdu, (fault->amount >> 8) + 1);

	if (data)
		data[fault->amount >> 8] = (uint8_t)fault->amount;
}

static void corrupt(struct pdu *pdu)
{
	uint8_t *data = pdu_data(pdu, CORRUPT_BYTES);

	for (size_t i = 0; data && i < CORRUPT_BYTES; i++)
		data[i] ^= 0xff;
}

/* Returns false if not even one block is left. */
static bool cut_short(const struct medium *medium, struct pdu *pdu, struct zt_proxy_event *command,
		      uint64_t size)
{
	uint32_t blocks = (uint32_t)(ZT_MIN(size, command->size) / medium->block_size);

	if (!blocks)
		return false;
	command->size = blocks * medium->block_size;
	pdu->command.cdw12 = (pdu->command.cdw12 & ~BLOCK_COUNT_MASK) | (blocks - 1);
	if (pdu->command.data_length > command->size) {
		if (pdu_data(pdu, pdu->command.data_length))
			pdu->header.length -= pdu->command.data_length - command->size;
		pdu->command.data_length = (uint32_t)command->size;
	}
	return true;
}

/* The target gets one command at a time, so the zones cannot change under the proxy's checks. */
static bool ask_target(int target, const struct pdu *pdu, struct answer *answer)
{
	struct pdu *reply;

	if (!pdu_write(target, pdu))
		return false;
	while ((reply = pdu_read(target))) {
		zt_vec_push(&answer->pdus, reply);
		if (reply->header.type != PDU_DATA)
			return reply->header.type == PDU_RESPONSE;
	}
	return false;
}

/* Sets the true status and place of answer->event. */
static bool carry_out(struct medium *medium, int target, struct pdu *pdu,
		      const struct zt_proxy_fault *fault, struct answer *answer)
{
	struct zt_proxy_event *event = &answer->event, done = *event;
	uint16_t refusal = medium_refusal(medium, event);
	const struct response *response;

	event->status = refusal ? refusal | ZT_PROXY_DNR : 0;
	if (refusal || fault->effect == ZT_EFFECT_FAIL ||
	    (fault->effect == ZT_EFFECT_PARTIAL && !cut_short(medium, pdu, &done, fault->amount))) {
		zt_vec_push(&answer->pdus, pdu_new_response(event->queue, event->command_id, 0));
		return true;
	}
	if (fault->effect == ZT_EFFECT_CORRUPT)
		corrupt(pdu);
	if (!ask_target(target, pdu, answer))
		return false;
	response = &(*zt_vec_last(&answer->pdus))->response;
	event->status = response->status >> 1;
	if ((event->status & STATUS_CODE_MASK) == STATUS_INTERNAL)
		event->status = medium_explain_failure(medium, event) | ZT_PROXY_DNR;
	if (!event->status && event->opcode == OP_APPEND)
		event->landed = done.landed = response->result * medium->block_size;
	if (!event->status)
		medium_note_success(medium, &done);
	return true;
}

static void falsify(const struct medium *medium, const struct zt_proxy_fault *fault,
		    struct answer *answer)
{
	struct response *response = &(*zt_vec_last(&answer->pdus))->response;
	struct zt_proxy_event *event = &answer->event;

	switch (fault->effect) {
	case ZT_EFFECT_FAIL:
	case ZT_EFFECT_FAIL_AFTER:
	case ZT_EFFECT_PARTIAL:
		event->status = (uint16_t)fault->status;
		event->landed = 0;
		break;
	case ZT_EFFECT_DELAY:
		answer->due = zt_now() + fault->amount;
		break;
	case ZT_EFFECT_LANDED:
		event->landed = event->place + fault->amount;
		break;
	case ZT_EFFECT_BYTE:
		device_set_byte(fault, answer->pdus.items[0]);
		break;
	case ZT_EFFECT_CORRUPT:
		corrupt(answer->pdus.items[0]);
		break;
	default:
		break;
	}
	response->status = (uint16_t)(event->status << 1);
	if (event->opcode == OP_APPEND)
		response->result = event->landed / medium->block_size;
}

bool device_execute(struct device *device, int target, struct pdu *pdu, struct answer *answer)
{
	struct zt_proxy_fault fault;

	describe(&device->medium, &pdu->command, &answer->event);
	if (answer->event.opcode == OP_ZONE_RECEIVE)
		device->reported_zone = answer->event.place / device->medium.zone_size;
	fault = device_fault_for(device, &answer->event);
	answer->event.effect = (uint8_t)fault.effect;
	device_record(device, answer->event);
	answer->event.kind = ZT_PROXY_COMPLETED;
	if (fault.effect == ZT_EFFECT_LOSE)
		return true;
	if (!carry_out(&device->medium, target, pdu, &fault, answer) ||
	    fault.effect == ZT_EFFECT_DISCONNECT)
		return false;
	falsify(&device->medium, &fault, answer);
	return true;
}

void answer_free(struct answer *answer)
{
	zt_vec_for_each(pdu, &answer->pdus)
		free(*pdu);
	zt_vec_free(&answer->pdus);
}
