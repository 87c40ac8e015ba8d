/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One NVMe queue: the driver's TCP connection to the proxy, and the proxy's to the target. */
#ifndef ZT_VM_PROXY_CONNECTION_H
#define ZT_VM_PROXY_CONNECTION_H

#include "vm/proxy/device.h"

struct connection {
	int host; /* -1 once the connection is closed */
	int target;
	uint8_t path;
	bool only_path;
	uint16_t queue;	 /* 0 for the admin queue, and until the driver says which it is */
	int identify_id; /* of an Identify command that is in flight, or -1 */
	uint8_t identify_type;
	struct zt_proxy_fault identify_fault;
	ZT_VEC(struct answer) waiting;
};

/* Each handles one PDU, and closes the connection if either side has. */
void connection_serve_host(struct connection *connection, struct device *device);
void connection_serve_target(struct connection *connection);
/* Sends the answers that are due. Returns when the next one is, or UINT64_MAX. */
uint64_t connection_send_due(struct connection *connection, struct device *device, uint64_t now);
void connection_close(struct connection *connection);

#endif
