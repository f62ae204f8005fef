// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* OpenSM, with partitions under which Omni-Path programs work. */
#include <fnmatch.h>
#include <sys/stat.h>

#include "emu/common/mounts.h"
#include "tools/manager/ipoib.h"
#include "tools/manager/manager.h"

/* `opensm -c` writes these, whether or not anyone chose them. */
#define STOCK_PARTITIONS "/etc/opensm/partitions.conf"
#define STOCK_LOG "/var/log/opensm.log"
#define STOCK_GUID "0x0000000000000000"

/*
 * Intel's tools need 0x7fff as well as 0xffff, which takes -W, and PSM2 needs 0x8001 without
 * 0x0001. `ipoib` creates a broadcast group, which under -W only ports with the limited key may join.
 */
#define PARTITIONS "Mgmt=0x7fff,ipoib,mtu=%d:ALL=both,SELF=both;\nApp=0x0001:ALL=full;\n"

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

/*
 * An empty configuration keeps the machine's own from being read. -d2 flushes each log line. An
 * argument would override the user's file, so there is none for what that file chooses.
 */
static bool configure(const struct manager_setup *setup, const char *words[MANAGER_MAX_WORDS])
{
	static char guid[32], partition_file[PATH_MAX];
	int mtu_code = broadcast_mtu() > 2048 ? 5 : 4;
	const struct {
		const char *key, *unchosen, *option, *value;
	} settings[] = {
		{ "guid", STOCK_GUID, "-g", guid },
		{ "log_file", STOCK_LOG, "-f", setup->log },
		{ "partition_config_file", STOCK_PARTITIONS, "-P", partition_file },
		{ "allow_both_pkeys", "", "-W" },
	};

	snprintf(guid, sizeof(guid), "0x%jx", (uintmax_t)setup->guid);
	snprintf(partition_file, sizeof(partition_file), "%s.partitions", setup->config);
	*words++ = "-d2";
	*words++ = "-F";
	*words++ = setup->own_config ?: setup->config;
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (changes(setup->own_config, settings[i].key, settings[i].unchosen))
			continue;
		*words++ = settings[i].option;
		if (settings[i].value)
			*words++ = settings[i].value;
	}
	return write_text(partition_file, DEFFILEMODE, PARTITIONS, mtu_code) &&
	       write_text(setup->config, DEFFILEMODE, "%s", "");
}

const struct manager opensm = {
	.name = "opensm",
	.package = "opensm",
	.places = { "opensm", "/usr/sbin/opensm" },
	.configure = configure,
	.detaches = detaches,
	.trouble = "ERR |[Ee]rror|ERROR|[Ii]nvalid|unrecognized|^softhfi:",
};
