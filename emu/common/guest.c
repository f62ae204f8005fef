// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/guest.h"

#include "emu/common/options/options.h"

#define SYNTAX "HOST[,kernel=DIR][,module=FILE.ko][,params=TEXT][,boot=no]"

UP_OPTION(guest) = {
	.name = "guest",
	.argument = "HOST[,KEY=VALUE]...",
	.repeats = true,
	.help = "Run Linux's own driver on this host. Keys: kernel, module, params, boot.",
};

enum key {
	KEY_KERNEL,
	KEY_MODULE,
	KEY_PARAMS,
	KEY_BOOT,
	KEY_NONE
};

static const char *const keys[KEY_NONE] = { "kernel=", "module=", "params=", "boot=" };

static enum key key_at(const char *text)
{
	enum key key = 0;

	while (key < KEY_NONE && strncmp(text, keys[key], strlen(keys[key])) != 0)
		key++;
	return key;
}

/* A module's parameters may hold commas, as in krcvqs=2,2, so only a known key ends them. */
static size_t value_length(const char *value, enum key key)
{
	size_t length = strcspn(value, ",");

	while (key == KEY_PARAMS && value[length] && key_at(value + length + 1) == KEY_NONE)
		length += 1 + strcspn(value + length + 1, ",");
	return length;
}

static char **value_of(struct guest_spec *spec, char **boot, enum key key)
{
	switch (key) {
	case KEY_KERNEL:
		return &spec->kernel;
	case KEY_MODULE:
		return &spec->module;
	case KEY_PARAMS:
		return &spec->params;
	default:
		return boot;
	}
}

static char *read_values(const char *text, struct guest_spec *spec, char **boot)
{
	while (*text++ == ',') {
		enum key key = key_at(text);
		char **value = value_of(spec, boot, key);

		if (key == KEY_NONE)
			return xasprintf("--guest does not know '%.*s'; it takes " SYNTAX,
					 (int)strcspn(text, ","), text);
		if (*value)
			return xasprintf("--guest has %s twice", keys[key]);
		text += strlen(keys[key]);
		*value = must_have(strndup(text, value_length(text, key)));
		text += strlen(*value);
		if (!**value)
			return xasprintf("--guest needs a value after %s", keys[key]);
	}
	return NULL;
}

bool guest_spec_parse(const char *text, struct guest_spec *spec, char **error)
{
	size_t length = strcspn(text, ",");
	char *boot = NULL, *problem;

	*spec = (struct guest_spec){ .host = must_have(strndup(text, length)) };
	problem = length && key_at(text) == KEY_NONE ?
			  read_values(text + length, spec, &boot) :
			  xstrdup("--guest starts with a host: " SYNTAX);
	spec->boot = !boot || !strcmp(boot, "yes");
	if (!problem && !spec->boot && strcmp(boot, "no") != 0)
		problem = xasprintf("--guest takes boot=yes or boot=no, not boot=%s", boot);
	free(boot);
	if (problem) {
		guest_spec_free(spec);
		*error = problem;
	}
	return !problem;
}

void guest_spec_free(struct guest_spec *spec)
{
	free(spec->host);
	free(spec->kernel);
	free(spec->module);
	free(spec->params);
	*spec = (struct guest_spec){ 0 };
}
