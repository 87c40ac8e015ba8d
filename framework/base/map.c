// SPDX-License-Identifier: GPL-2.0-or-later
/* Open addressing with linear probing. */
#include "base/map.h"

#include <stdlib.h>

#include "base/alloc.h"

static size_t home_of(const struct zt_map *map, uint64_t key)
{
	return zt_hash_mix(0, key ^ key >> 29) & (map->capacity - 1);
}

static struct zt_map_slot *probe(const struct zt_map *map, uint64_t key)
{
	size_t at = home_of(map, key);

	while (map->slots[at].used && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

static void grow(struct zt_map *map)
{
	struct zt_map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->slots = zt_alloc(map->capacity, sizeof(*map->slots));
	zt_map_for_each(slot, &old)
		*probe(map, slot->key) = *slot;
	free(old.slots);
}

uint64_t *zt_map_find(const struct zt_map *map, uint64_t key)
{
	struct zt_map_slot *slot = map->count ? probe(map, key) : NULL;

	return slot && slot->used ? &slot->value : NULL;
}

uint64_t zt_map_get(const struct zt_map *map, uint64_t key)
{
	const uint64_t *value = zt_map_find(map, key);

	return value ? *value : 0;
}

uint64_t *zt_map_at(struct zt_map *map, uint64_t key)
{
	struct zt_map_slot *slot;

	if (map->count * 2 >= map->capacity)
		grow(map);
	slot = probe(map, key);
	if (!slot->used) {
		*slot = (struct zt_map_slot){ .key = key, .used = true };
		map->count++;
	}
	return &slot->value;
}

/* Later entries move back into the gap, so that lookups need no tombstones. */
void zt_map_remove(struct zt_map *map, uint64_t key)
{
	struct zt_map_slot *slot = map->count ? probe(map, key) : NULL;
	size_t mask = map->capacity - 1;
	size_t gap;

	if (!slot || !slot->used)
		return;
	gap = (size_t)(slot - map->slots);
	for (size_t at = (gap + 1) & mask; map->slots[at].used; at = (at + 1) & mask) {
		if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - gap) & mask)) {
			map->slots[gap] = map->slots[at];
			gap = at;
		}
	}
	map->slots[gap].used = false;
	map->count--;
}

void zt_map_free(struct zt_map *map)
{
	free(map->slots);
	*map = (struct zt_map){ 0 };
}

struct zt_map_slot *zt_map_next(const struct zt_map *map, const struct zt_map_slot *slot)
{
	for (size_t at = slot ? (size_t)(slot - map->slots) + 1 : 0; at < map->capacity; at++)
		if (map->slots[at].used)
			return &map->slots[at];
	return NULL;
}

uint64_t zt_hash_text(const char *text)
{
	uint64_t hash = 1;

	while (*text)
		hash = zt_hash_mix(hash, (unsigned char)*text++);
	return hash;
}
