// SPDX-License-Identifier: GPL-2.0-or-later
/* Indexes the kernel's BTF in one pass: libbpf's own search reads all of it for every name. */
#include "capture/btf.h"

#include <bpf/btf.h>
#include <string.h>

#include "base/file.h"
#include "base/map.h"

#define BTF_FOLDER "/sys/kernel/btf"
#define TRACEPOINT_PREFIX "btf_trace_"

struct zt_btf {
	struct btf *kernel;
	ZT_VEC(struct btf *) modules;
	zt_strings module_names;
	/* By the hash of a name. */
	struct zt_map tracepoints;
	struct zt_map constants;
};

static void index_tracepoint(struct zt_btf *btf, const struct btf *types,
			     const struct btf_type *type)
{
	const char *name = btf__name_by_offset(types, type->name_off);
	const struct btf_type *pointer, *prototype;

	if (name[0] != 'b' || !zt_starts_with(name, TRACEPOINT_PREFIX))
		return;
	pointer = btf__type_by_id(types, type->type);
	prototype = btf__type_by_id(types, pointer->type);
	/* The first argument is the tracer's own. */
	*zt_map_at(&btf->tracepoints, zt_hash_text(name + strlen(TRACEPOINT_PREFIX))) =
		btf_vlen(prototype) - 1;
}

static void index_constants(struct zt_btf *btf, const struct btf *types,
			    const struct btf_type *type)
{
	const struct btf_enum *members = btf_enum(type);
	const char *first = btf_vlen(type) ? btf__name_by_offset(types, members->name_off) : "";

	if (!zt_starts_with(first, "REQ_OP_") && !zt_starts_with(first, "__REQ_") &&
	    !zt_starts_with(first, "__RQF_") && !zt_starts_with(first, "BIP_") &&
	    !zt_starts_with(first, "PAGE_PRIVATE_"))
		return;
	for (unsigned int i = 0; i < btf_vlen(type); i++) {
		const char *name = btf__name_by_offset(types, members[i].name_off);

		*zt_map_at(&btf->constants, zt_hash_text(name)) = (uint32_t)members[i].val;
	}
}

static void index_types(struct zt_btf *btf, const struct btf *types, uint32_t first)
{
	uint32_t end = btf__type_cnt(types);

	for (uint32_t id = first; id < end; id++) {
		const struct btf_type *type = btf__type_by_id(types, id);

		if (btf_is_typedef(type))
			index_tracepoint(btf, types, type);
		else if (btf_is_enum(type))
			index_constants(btf, types, type);
	}
}

int zt_btf_open(struct zt_btf **btf, struct zt_error *err)
{
	struct btf *kernel = btf__parse_raw(BTF_FOLDER "/vmlinux");

	if (!kernel)
		return zt_fail_errno(err, "tracing needs a kernel with CONFIG_DEBUG_INFO_BTF: %s",
				     BTF_FOLDER "/vmlinux");
	*btf = zt_alloc(1, sizeof(**btf));
	(*btf)->kernel = kernel;
	index_types(*btf, kernel, 1);
	return 0;
}

void zt_btf_close(struct zt_btf *btf)
{
	if (!btf)
		return;
	zt_vec_for_each(module, &btf->modules)
		btf__free(*module);
	zt_vec_free(&btf->modules);
	zt_strings_free(&btf->module_names);
	zt_map_free(&btf->tracepoints);
	zt_map_free(&btf->constants);
	btf__free(btf->kernel);
	free(btf);
}

void zt_btf_add_module(struct zt_btf *btf, const char *module)
{
	ZT_AUTOFREE char *path = zt_format(BTF_FOLDER "/%s", module);
	struct btf *types;

	if (zt_strings_has(&btf->module_names, module))
		return;
	zt_strings_add(&btf->module_names, module);
	types = btf__parse_raw_split(path, btf->kernel);
	if (!types)
		return;
	zt_vec_push(&btf->modules, types);
	index_types(btf, types, btf__type_cnt(btf->kernel));
}

static int64_t find(const struct zt_map *map, const char *name)
{
	const uint64_t *value = zt_map_find(map, zt_hash_text(name));

	return value ? (int64_t)*value : -1;
}

int zt_btf_tracepoint(const struct zt_btf *btf, const char *name)
{
	return find(&btf->tracepoints, name);
}

int64_t zt_btf_constant(const struct zt_btf *btf, const char *name)
{
	return find(&btf->constants, name);
}

static int find_function(const struct btf *types, uint32_t first, const char *name)
{
	uint32_t end = btf__type_cnt(types);

	for (uint32_t id = first; id < end; id++) {
		const struct btf_type *type = btf__type_by_id(types, id);
		const char *found;

		if (!btf_is_func(type))
			continue;
		found = btf__name_by_offset(types, type->name_off);
		if (found[0] == name[0] && !strcmp(found, name))
			return btf_vlen(btf__type_by_id(types, type->type));
	}
	return -1;
}

int zt_btf_function(const struct zt_btf *btf, const char *name)
{
	zt_vec_for_each(module, &btf->modules) {
		int arguments = find_function(*module, btf__type_cnt(btf->kernel), name);

		if (arguments >= 0)
			return arguments;
	}
	return find_function(btf->kernel, 1, name);
}
