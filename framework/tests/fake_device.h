/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A claimed device that exists only as a description. */
#ifndef ZT_TESTS_FAKE_DEVICE_H
#define ZT_TESTS_FAKE_DEVICE_H

#include "device/device.h"

#define FAKE_DEV 7U
#define FAKE_ZONES 16U
#define FAKE_ZONE_SECTORS 2048ULL
#define FAKE_CAPACITY_SECTORS 1536ULL

/* Empty zones of 1M with 768K capacity and 4K blocks, with passthrough; never close it. */
struct zt_device *fake_device(void);

#endif
