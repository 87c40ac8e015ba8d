/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Brings a claimed device to a known state. */
#ifndef ZT_DEVICE_RESET_H
#define ZT_DEVICE_RESET_H

#include "device/device.h"

/* Empties every zone that the claim allows, and refreshes device->zones. */
int zt_device_reset_allowed(struct zt_device *device, struct zt_error *err);
/* dm's reset of all zones spares the empty ones, whose write plugs below may be stale. */
int zt_device_reset_spared(const struct zt_device *device, uint32_t zone, struct zt_error *err);
/*
 * Brings back the zones that turned read-only or offline since device->zones was refreshed, if the
 * driver can do that. Refreshes device->zones, so that later cases avoid the others.
 */
int zt_device_revive_zones(struct zt_device *device, struct zt_error *err);
/*
 * Whether a reset of the whole device could reach zones that it does not map: the known fault
 * dm-resets-unmapped-zones.
 */
bool zt_reset_all_may_stray(const struct zt_facts *facts);

#endif
