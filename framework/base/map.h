/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hash map from any 64-bit key to a 64-bit value. A zeroed map is empty. */
#ifndef ZT_BASE_MAP_H
#define ZT_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct zt_map_slot {
	uint64_t key;
	uint64_t value;
	bool used;
};

struct zt_map {
	struct zt_map_slot *slots;
	size_t capacity;
	size_t count;
};

/* NULL if absent. Addresses of values hold until the map next changes. */
uint64_t *zt_map_find(const struct zt_map *map, uint64_t key);
/* 0 if absent. */
uint64_t zt_map_get(const struct zt_map *map, uint64_t key);
/* The key's value, added as 0 if absent. */
uint64_t *zt_map_at(struct zt_map *map, uint64_t key);
void zt_map_remove(struct zt_map *map, uint64_t key);
void zt_map_free(struct zt_map *map);
/* The first used slot after @slot, or from the start for NULL. */
struct zt_map_slot *zt_map_next(const struct zt_map *map, const struct zt_map_slot *slot);

#define zt_map_for_each(slot, map)                                      \
	for (struct zt_map_slot *slot = zt_map_next(map, NULL); (slot); \
	     (slot) = zt_map_next(map, slot))

/* Folds @value into @hash, to build one key from several. */
static inline uint64_t zt_hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash * 0x9e3779b97f4a7c15ULL ^ value) * 0xbf58476d1ce4e5b9ULL;
	return hash ^ hash >> 32;
}

uint64_t zt_hash_text(const char *text);

#endif
