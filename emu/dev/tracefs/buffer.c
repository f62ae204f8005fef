// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The tracefs files of the ring: its records, its switches, and settings that cannot change. */
#include <errno.h>
#include <inttypes.h>

#include "emu/common/text.h"
#include "emu/dev/tracefs/tracefs.h"
#include "trace/control.h"
#include "trace/dat.h"
#include "trace/marker.h"
#include "trace/reader.h"
#include "trace/source.h"

static int store_anything(struct tracefs_node *node, char *text)
{
	return 0;
}

int tracefs_store_nothing(struct tracefs_node *node, char *text)
{
	return *text ? -EINVAL : 0;
}

static void clear_rings(const struct tracefs_node *node)
{
	for (size_t i = node->cpu; i < node->session->cpu_count; i += node->cpu_count)
		trace_ring_clear(&node->session->cpus[i].ring);
}

TRACEFS_FILE(trace) = { "trace", IN_ROOT | IN_CPU, .records = RECORDS_KEPT, .store = store_anything,
			.truncate = clear_rings };
TRACEFS_FILE(trace_pipe) = { "trace_pipe", IN_ROOT | IN_CPU, .records = RECORDS_PIPED };
TRACEFS_FILE(trace_pipe_raw) = { "trace_pipe_raw", IN_CPU, .records = RECORDS_RAW };

static void print_time(FILE *out, const char *label, uint64_t ns)
{
	fprintf(out, "%s: %5" PRIu64 ".%06" PRIu64 "\n", label, ns / NS_PER_S,
		ns % NS_PER_S / NS_PER_US);
}

static void show_stats(FILE *out, const struct tracefs_node *node)
{
	struct trace_stats stats = trace_stats_of_cpu(node->session, node->cpu, node->cpu_count);

	fprintf(out, "entries: %" PRIu64 "\noverrun: %" PRIu64 "\n", stats.entries, stats.overrun);
	fprintf(out, "commit overrun: 0\nbytes: %" PRIu64 "\n", stats.bytes);
	print_time(out, "oldest event ts", stats.oldest_time);
	print_time(out, "now ts", monotonic_ns());
	fprintf(out, "dropped events: %" PRIu64 "\nread events: %" PRIu64 "\n", stats.dropped,
		stats.read);
}

TRACEFS_FILE(stats) = { "stats", IN_CPU, .show = show_stats };

static void read_task_name(pid_t pid, char *name, size_t size)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);

	FILE *file = fopen(path, "re");

	if (file && fgets(name, size, file))
		name[strcspn(name, "\n")] = '\0';
	if (file)
		fclose(file);
}

static int store_marker(struct tracefs_node *node, char *text)
{
	struct trace_ring_writer *writer = &node->tracing->writer;
	char name[32] = "<...>";
	struct trace_task task = { &writer->head,
				   trace_settings_pid_of(writer->settings, node->writer), name };

	if (writer->settings->paused)
		return -EBADF;
	read_task_name(node->writer, name, sizeof(name));
	if (strcmp(trace_session_task(node->session, task.pid) ?: "", name) != 0)
		trace_source_name_task(node->tracing->source, task.pid, name);
	trace_marker(&task, text, strlen(text));
	return 0;
}

TRACEFS_FILE(trace_marker) = { "trace_marker", IN_ROOT, .store = store_marker, .verbatim = true };

static void show_on(FILE *out, const struct tracefs_node *node)
{
	fprintf(out, "%d\n", !trace_main_settings(node->session)->paused);
}

static int store_on(struct tracefs_node *node, char *text)
{
	uint64_t on;

	if (!number_from_text(text, UINT64_MAX, &on))
		return -EINVAL;
	trace_main_settings(node->session)->paused = !on;
	trace_spread_settings(node->session);
	return 0;
}

TRACEFS_FILE(tracing_on) = { "tracing_on", IN_ROOT, .show = show_on, .store = store_on };

static int set_overwrite(const struct tracefs_node *node, bool overwrite)
{
	trace_main_settings(node->session)->stop_when_full = !overwrite;
	trace_spread_settings(node->session);
	return 0;
}

static void show_overwrite(FILE *out, const struct tracefs_node *node)
{
	fprintf(out, "%d\n", !trace_main_settings(node->session)->stop_when_full);
}

static int store_overwrite(struct tracefs_node *node, char *text)
{
	uint64_t on;

	return number_from_text(text, 1, &on) ? set_overwrite(node, on) : -EINVAL;
}

TRACEFS_FILE(overwrite) = { "options/overwrite", IN_ROOT, .show = show_overwrite,
			    .store = store_overwrite };

static void show_options(FILE *out, const struct tracefs_node *node)
{
	fprintf(out, "%soverwrite\n",
		trace_main_settings(node->session)->stop_when_full ? "no" : "");
}

static int store_options(struct tracefs_node *node, char *text)
{
	bool on = strcmp(text, "overwrite") == 0;

	return on || strcmp(text, "nooverwrite") == 0 ? set_overwrite(node, on) : -EINVAL;
}

TRACEFS_FILE(trace_options) = { "trace_options", IN_ROOT, .show = show_options,
				.store = store_options };

static void show_size(FILE *out, const struct tracefs_node *node)
{
	fprintf(out, "%zu\n", trace_ring_kb(&node->tracing->writer.ring));
}

static int store_size(struct tracefs_node *node, char *text)
{
	uint64_t kb;

	if (!number_from_text(text, UINT64_MAX, &kb) || !kb)
		return -EINVAL;
	return kb > TRACE_RING_BYTES_MAX / 1024 || tracing_resize(node->tracing, kb * 1024) ?
		       -ENOMEM :
		       0;
}

static void show_total_size(FILE *out, const struct tracefs_node *node)
{
	size_t total = 0;

	for (size_t i = 0; i < node->session->cpu_count; i++)
		total += trace_ring_kb(&node->session->cpus[i].ring);
	fprintf(out, "%zu\n", total);
}

TRACEFS_FILE(buffer_size_kb) = { "buffer_size_kb", IN_ROOT | IN_CPU, .show = show_size,
				 .store = store_size };
TRACEFS_FILE(buffer_total_size_kb) = { "buffer_total_size_kb", IN_ROOT, .show = show_total_size };

/* One clock keeps the promises of all three. */
static const char *const clocks[] = { "mono", "local", "global" };

static void show_clock(FILE *out, const struct tracefs_node *node)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		fprintf(out, i == node->tracing->tracefs.clock ? "[%s]" : "%s", clocks[i]);
		fputc(i + 1 < ARRAY_SIZE(clocks) ? ' ' : '\n', out);
	}
}

static int store_clock(struct tracefs_node *node, char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (strcmp(text, clocks[i]) == 0) {
			node->tracing->tracefs.clock = i;
			return 0;
		}
	}
	return -EINVAL;
}

TRACEFS_FILE(trace_clock) = { "trace_clock", IN_ROOT, .show = show_clock, .store = store_clock };

static void show_cmdlines(FILE *out, const struct tracefs_node *node)
{
	trace_print_cmdlines(out, node->session);
}

TRACEFS_FILE(saved_cmdlines) = { "saved_cmdlines", IN_ROOT, .show = show_cmdlines };

/* Takes the one value that the file has. */
static int store_same(struct tracefs_node *node, char *text)
{
	size_t length = strlen(text);

	return strncmp(text, node->file->text, length) == 0 && node->file->text[length] == '\n' ?
		       0 :
		       -EINVAL;
}

#define FIXED(name, value) TRACEFS_FILE(name) = { #name, IN_ROOT, value "\n", .store = store_same }
#define EMPTY(name) TRACEFS_FILE(name) = { #name, IN_ROOT, "", .store = tracefs_store_nothing }

FIXED(current_tracer, "nop");
FIXED(tracing_max_latency, "0");
FIXED(tracing_thresh, "0");
EMPTY(error_log);
TRACEFS_FILE(available_tracers) = { "available_tracers", IN_ROOT, "nop\n" };
TRACEFS_FILE(printk_formats) = { "printk_formats", IN_ROOT, "" };
TRACEFS_FILE(readme) = {
	"README", IN_ROOT,
	"This is softhfi's view of its fabric's trace, not the kernel's tracefs.\n"
};
