// SPDX-License-Identifier: GPL-2.0-or-later
/* What a device's folder in sysfs says, on a stand-in for that folder. */
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "device/device.h"
#include "tests/suite.h"
#include "vm/drivers/zloop.h"

START_TEST(a_zoned_device_is_gone_as_soon_as_its_size_is)
{
	ZT_AUTOFREE char *sysfs = zt_strdup(zt_test_path("nullb0"));
	ZT_AUTOFREE char *size = zt_format("%s/size", sysfs);
	char path[] = "/dev/nullb0";
	struct zt_device device = { .path = path, .sysfs = sysfs, .zoned = true, .size = 4096 };
	struct zt_error err;
	struct stat folder;

	ck_assert_ok(zt_folder_make(sysfs, &err), &err);
	ck_assert_int_eq(stat(sysfs, &folder), 0);
	device.identity = folder.st_ino;
	ck_assert_ok(zt_file_write(size, "8\n", 2, &err), &err);
	ck_assert_ok(zt_device_check_present(&device, &err), &err);

	ck_assert_ok(zt_file_write(size, "0\n", 2, &err), &err);
	ck_assert_int_eq(zt_device_check_present(&device, &err), -ENODEV);
	ck_assert_contains(err.message, "/dev/nullb0 has disappeared");

	/* A loop device without a file is still there. */
	device.zoned = false;
	ck_assert_ok(zt_device_check_present(&device, &err), &err);
}
END_TEST

START_TEST(zloop_takes_its_flags_without_a_value)
{
	char *words[] = { "conv_zones=0", "buffered_io=1", "ordered_zone_append=0" };
	zt_strings settings = { .items = words, .count = ZT_COUNT(words) };
	ZT_AUTOFREE char *command = zt_zloop_add_command(3, &settings);

	ck_assert_str_eq(command, "add id=3,base_dir=/dev/shm/zloop,conv_zones=0,buffered_io");
}
END_TEST

ZT_SUITE(device)
{
	tcase_add_test(tests, zloop_takes_its_flags_without_a_value);
	tcase_add_test(tests, a_zoned_device_is_gone_as_soon_as_its_size_is);
}
