// SPDX-License-Identifier: GPL-2.0-or-later
/* The probes that a job has beyond the usual ones. */
#include "runner/extra_probes.h"

#include "base/process.h"
#include "case/script.h"

/* The function graph slows every call in the kernel down. */
#define GRAPH_TIME_SCALE 4

static int open_layers(struct zt_extra_probes *probes, struct zt_capture *capture,
		       const struct zt_case *test, struct zt_facts *facts, struct zt_error *err)
{
	struct zt_upper_options options = { .binaries = test->layer_binaries,
					    .functions = test->layer_functions };
	ZT_AUTOFREE char *left_out = NULL;
	zt_strings notes = { 0 };
	int ret;

	/* Only a loaded module has tracepoints. Without it, the notes say what is missing. */
	zt_module_load("f2fs");
	ret = zt_upper_open(&probes->layers, capture, &options, &notes, err);
	left_out = zt_strings_join(&notes, "; ");
	if (notes.count)
		zt_facts_set(facts, ZT_FACT_LAYERS_LEFT_OUT, "%s", left_out);
	zt_strings_free(&notes);
	return ret;
}

int zt_extra_probes_prepare(struct zt_extra_probes *probes, struct zt_capture *capture,
			    const struct zt_case *test, struct zt_facts *facts,
			    struct zt_error *err)
{
	zt_vec_for_each(question, &test->script->questions) {
		const char *name = *question + strlen("has:");

		if (!zt_starts_with(name, "program:") && !zt_starts_with(name, "filesystem:") &&
		    !zt_starts_with(name, "dm:") && zt_named_probe_exists(capture, name))
			zt_facts_set_named(facts, *question, "1");
	}
	return test->layers ? open_layers(probes, capture, test, facts, err) : 0;
}

static void choose(const struct zt_case *test, const struct zt_facts *facts,
		   struct zt_named_probe_options *options)
{
	ZT_AUTOFREE char *chosen = zt_strdup(zt_facts_get(facts, ZT_FACT_PROBES) ?: "");

	zt_vec_for_each(note, &test->probes)
		if (zt_conditions_hold(&note->when, facts))
			zt_vec_push(&options->declarations, zt_strings_join(&note->words, " "));
	for (char *rest = chosen; rest && *rest;)
		zt_strings_add(&options->declarations, strsep(&rest, "\n"));
	options->graph = zt_facts_get(facts, ZT_FACT_GRAPH);
	/* ftrace has only one tracer at a time, and the case's own comes first. */
	zt_vec_for_each(note, &test->witnesses)
		if (!strcmp(note->words.items[0], "blk-tracer"))
			options->graph = NULL;
}

static void close_named(struct zt_extra_probes *probes)
{
	zt_named_probes_close(probes->named);
	free(probes->declarations);
	zt_strings_free(&probes->missing);
	probes->named = NULL;
	probes->declarations = NULL;
}

static int reopen_if_changed(struct zt_extra_probes *probes, struct zt_capture *capture,
			     const struct zt_named_probe_options *options, struct zt_error *err)
{
	ZT_AUTOFREE char *lines = zt_strings_join(&options->declarations, "\n");
	ZT_AUTOFREE char *all = zt_format("%s\n%s", lines, options->graph ?: "");
	int ret;

	if (probes->declarations && !strcmp(probes->declarations, all))
		return 0;
	close_named(probes);
	if (!options->declarations.count && !options->graph)
		return 0;
	ret = zt_named_probes_open(&probes->named, capture, options, &probes->missing, err);
	if (ret && !probes->missing.count)
		return ret;
	probes->declarations = zt_strdup(all);
	return 0;
}

int zt_extra_probes_attach(struct zt_extra_probes *probes, struct zt_capture *capture,
			   const struct zt_case *test, uint64_t ring_bytes, struct zt_facts *facts,
			   zt_strings *reasons, struct zt_error *err)
{
	struct zt_named_probe_options options = { .buffer_bytes = ring_bytes };
	int ret;

	choose(test, facts, &options);
	ret = reopen_if_changed(probes, capture, &options, err);
	zt_vec_for_each(reason, &probes->missing)
		zt_strings_add(reasons, *reason);
	zt_named_probes_facts(probes->named, facts);
	if (options.graph)
		zt_facts_set_number(facts, ZT_FACT_TIME_SCALE,
				    GRAPH_TIME_SCALE *
					    (zt_facts_number(facts, ZT_FACT_TIME_SCALE) ?: 1));
	zt_strings_free(&options.declarations);
	return ret;
}

int zt_extra_probes_begin(struct zt_extra_probes *probes, struct zt_capture_target *target,
			  struct zt_error *err)
{
	zt_upper_begin(probes->layers, target);
	return zt_named_probes_begin(probes->named, target, err);
}

int zt_extra_probes_end(struct zt_extra_probes *probes, const struct zt_capture_target *target,
			struct zt_facts *facts, struct zt_error *err)
{
	int ret = zt_named_probes_end(probes->named, facts, err);

	if (zt_upper_end(probes->layers, target, facts) && !ret)
		ret = zt_fail(err, -EIO, "cannot add the names of files to the trace");
	return ret;
}

void zt_extra_probes_close(struct zt_extra_probes *probes)
{
	close_named(probes);
	zt_upper_close(probes->layers);
	probes->layers = NULL;
}
