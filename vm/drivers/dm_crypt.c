// SPDX-License-Identifier: GPL-2.0-or-later
/* dm-crypt, with cryptsetup's default cipher and a fixed key. */
#include "vm/devices/device_mapper.h"

static int create(struct zt_device_request *request, struct zt_error *err)
{
	static const struct zt_dm_target target = {
		.type = "crypt",
		.option = "DM_CRYPT",
		.before = ZT_DM_CRYPT_CIPHER,
	};

	return zt_dm_create(request, &target, err);
}

ZT_DRIVER(dm_crypt) = {
	.name = "dm-crypt",
	ZT_DM_DRIVER,
	.parts = { ZT_DM_PART,
		   { "DM_CRYPT", "dm_crypt" },
		   { "CRYPTO_XTS", "xts" },
		   { "CRYPTO_ECB", "ecb" } },
	.settings = { ZT_DM_SETTINGS },
	.create = create,
};
