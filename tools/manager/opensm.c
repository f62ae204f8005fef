// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* OpenSM, with partitions under which Omni-Path programs work. */
#include <fnmatch.h>

#include "tools/manager/manager.h"

#define STOCK_PARTITIONS "/etc/opensm/partitions.conf"

/* Intel's tools need 0x7fff as well as 0xffff, which takes -W, and PSM2 needs 0x8001. */
static const char partitions[] = "Mgmt=0x7fff:ALL=both,SELF=both;\nApp=0x0001:ALL=full;\n";

static bool write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	if (!file)
		return false;
	fputs(text, file);
	return !fclose(file);
}

/* Whether a configuration gives a key any value but the usual one. */
static bool changes(const char *config, const char *key, const char *usual)
{
	FILE *file = config ? fopen(config, "re") : NULL;
	char line[PATH_MAX], name[64], value[256];
	bool changed = false;

	while (file && fgets(line, sizeof(line), file))
		if (sscanf(line, " %63s %255s", name, value) == 2 && !strcmp(name, key))
			changed = strcasecmp(value, usual) != 0;
	if (file)
		fclose(file);
	return changed;
}

static bool detaches(const char *config, char **arguments)
{
	for (; arguments && *arguments; arguments++)
		if (!fnmatch("@(-*([eorvVUyQAIW])B*|--dae*)", *arguments, FNM_EXTMATCH))
			return true;
	return changes(config, "daemon", "FALSE");
}

/* An empty configuration keeps the machine's own from being read. -d2 flushes each log line. */
static bool configure(const struct manager_setup *setup, const char *words[MANAGER_MAX_WORDS])
{
	static char guid[32], partition_file[PATH_MAX];
	const char *const always[] = {
		"-F", setup->own_config ?: setup->config, "-g", guid, "-f", setup->log, "-d2", "-W"
	};

	snprintf(guid, sizeof(guid), "0x%jx", (uintmax_t)setup->guid);
	snprintf(partition_file, sizeof(partition_file), "%s.partitions", setup->config);
	words = mempcpy(words, always, sizeof(always));
	/* `opensm -c` writes the stock path, whether or not anyone chose it. */
	if (changes(setup->own_config, "partition_config_file", STOCK_PARTITIONS))
		return true;
	words[0] = "-P";
	words[1] = partition_file;
	return write_text(partition_file, partitions) && write_text(setup->config, "");
}

const struct manager opensm = {
	.name = "opensm",
	.package = "opensm",
	.places = { "opensm", "/usr/sbin/opensm" },
	.configure = configure,
	.detaches = detaches,
	.trouble = "ERR |[Ee]rror|ERROR|[Ii]nvalid|unrecognized|^softhfi:",
};
