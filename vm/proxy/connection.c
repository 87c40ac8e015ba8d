// SPDX-License-Identifier: GPL-2.0-or-later
/* One NVMe queue: the driver's TCP connection to the proxy, and the proxy's to the target. */
#include "vm/proxy/connection.h"

#include <unistd.h>

#define FABRICS_CONNECT 1
#define IDENTIFY_NAMESPACE 0
#define IDENTIFY_CONTROLLER 1
#define IDENTIFY_ZONES 5
#define IDENTIFY_INDEPENDENT_NAMESPACE 8
#define CMIC_OFFSET 76
#define MDTS_OFFSET 77
#define NMIC_OFFSET 30
#define INDEPENDENT_NMIC_OFFSET 1
#define NO_WRITE_CACHE (1U << 5) /* in the first byte of the independent namespace data */

/* Both sides must close together, or the driver's recovery waits for ever. */
void connection_close(struct connection *connection)
{
	if (connection->host < 0)
		return;
	close(connection->host);
	close(connection->target);
	connection->host = connection->target = -1;
	zt_vec_for_each(answer, &connection->waiting)
		answer_free(answer);
	zt_vec_free(&connection->waiting);
}

static bool pass_identify(struct connection *connection, struct device *device, struct pdu *pdu)
{
	ZT_AUTOFREE struct pdu *refusal = NULL;

	connection->identify_type = (uint8_t)pdu->command.lba;
	connection->identify_fault = connection->identify_type == IDENTIFY_ZONES
					     ? device_fault_for(device, NULL)
					     : (struct zt_proxy_fault){ 0 };
	if (connection->identify_fault.effect != ZT_EFFECT_FAIL) {
		connection->identify_id = pdu->command.id;
		return pdu_write(connection->target, pdu);
	}
	refusal = pdu_new_response(0, pdu->command.id, 0);
	refusal->response.status = (uint16_t)(connection->identify_fault.status << 1);
	return pdu_write(connection->host, refusal);
}

static bool pass_command(struct connection *connection, struct device *device, struct pdu *pdu)
{
	const struct command *command = &pdu->command;
	struct answer *answer;

	if (command->opcode == OP_FABRICS) {
		if ((command->nsid & 0xff) == FABRICS_CONNECT)
			connection->queue = (uint16_t)(command->lba >> 16);
		return pdu_write(connection->target, pdu);
	}
	if (!connection->queue)
		return command->opcode == OP_IDENTIFY ? pass_identify(connection, device, pdu)
						      : pdu_write(connection->target, pdu);
	answer = zt_vec_add(&connection->waiting);
	answer->event.path = connection->path;
	answer->event.queue = connection->queue;
	return device_execute(device, connection->target, pdu, answer);
}

void connection_serve_host(struct connection *connection, struct device *device)
{
	ZT_AUTOFREE struct pdu *pdu = pdu_read(connection->host);

	if (!pdu || !(pdu->header.type == PDU_COMMAND ? pass_command(connection, device, pdu)
						      : pdu_write(connection->target, pdu)))
		connection_close(connection);
}

/*
 * The target sets no limit on transfers, but the proxy needs one. And newer targets say that
 * null_blk has no write cache, but a power cut needs the driver to send its flushes. The target
 * always offers several paths, and the driver would make a multipath head even for one.
 */
static void edit_identify_data(const struct connection *connection, uint8_t *data)
{
	uint8_t type = connection->identify_type;

	if (connection->only_path && type == IDENTIFY_CONTROLLER)
		data[CMIC_OFFSET] = 0;
	if (connection->only_path && type == IDENTIFY_NAMESPACE)
		data[NMIC_OFFSET] = 0;
	if (connection->only_path && type == IDENTIFY_INDEPENDENT_NAMESPACE)
		data[INDEPENDENT_NMIC_OFFSET] = 0;
	if (type == IDENTIFY_CONTROLLER)
		data[MDTS_OFFSET] = PROXY_MDTS;
	if (type == IDENTIFY_INDEPENDENT_NAMESPACE)
		data[0] &= ~NO_WRITE_CACHE;
}

void connection_serve_target(struct connection *connection)
{
	ZT_AUTOFREE struct pdu *pdu = pdu_read(connection->target);
	uint8_t *data = pdu && pdu->header.type == PDU_DATA ? pdu_data(pdu, MDTS_OFFSET + 1) : NULL;

	if (data && pdu->data_for == connection->identify_id) {
		edit_identify_data(connection, data);
		if (connection->identify_fault.effect == ZT_EFFECT_BYTE)
			device_set_byte(&connection->identify_fault, pdu);
		connection->identify_id = -1;
	}
	if (!pdu || !pdu_write(connection->host, pdu))
		connection_close(connection);
}

uint64_t connection_send_due(struct connection *connection, struct device *device, uint64_t now)
{
	uint64_t next = UINT64_MAX;
	bool sent = true;
	size_t kept = 0;

	zt_vec_for_each(answer, &connection->waiting) {
		if (answer->due > now) {
			next = ZT_MIN(next, answer->due);
			connection->waiting.items[kept++] = *answer;
			continue;
		}
		if (answer->pdus.count)
			device_record(device, answer->event);
		zt_vec_for_each(pdu, &answer->pdus)
			sent = sent && pdu_write(connection->host, *pdu);
		answer_free(answer);
	}
	connection->waiting.count = kept;
	if (!sent)
		connection_close(connection);
	return next;
}
