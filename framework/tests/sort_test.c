// SPDX-License-Identifier: GPL-2.0-or-later
/* The sort by key orders every width of key, and keeps the order of equals. */
#include "base/sort.h"
#include "tests/script.h"
#include "tests/suite.h"

static const uint64_t key_masks[] = { 0, 1, 0xfff, 0xff000000ff00, 1ULL << 63 | 3, UINT64_MAX };

START_TEST(sorts_stably)
{
	ZT_VEC(struct item {
		uint64_t key;
		size_t position;
	})
	items = { 0 };
	uint64_t seed = 0, sum = 0;

	zt_vec_sort_by_key(&items);
	for (size_t i = 0; i < 5000; i++) {
		zt_vec_push(&items, ((struct item){ zt_test_random(&seed) & key_masks[_i], i }));
		sum += zt_vec_last(&items)->key ^ i;
	}
	zt_vec_sort_by_key(&items);
	zt_vec_for_each(item, &items) {
		sum -= item->key ^ item->position;
		if (item != items.items)
			ck_assert(item[-1].key < item->key || (item[-1].key == item->key &&
							       item[-1].position < item->position));
	}
	ck_assert_uint_eq(sum, 0);
	zt_vec_free(&items);
}

ZT_SUITE(sort)
{
	tcase_add_loop_test(tests, sorts_stably, 0, ZT_COUNT(key_masks));
}
