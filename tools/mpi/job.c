// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/mpi/job.h"

#include "emu/common/text.h"
#include "tools/core/exec.h"

enum meaning {
	OTHER,
	RANKS,
	HOSTS,
	HOST_FILE,
	COPIES_ENVIRONMENT,
};

/* Open MPI's and MPICH's. Both take one dash or two. */
static const struct launcher_option {
	const char *names;
	int values;
	enum meaning meaning;
} launcher_options[] = {
	{ " c n np ", 1, RANKS },
	{ " H host hosts ", 1, HOSTS },
	{ " f hostfile machinefile default-hostfile rf rankfile ", 1, HOST_FILE },
	{ " envall genvall ", 0, COPIES_ENVIRONMENT },
	{ " mca gmca prtemca pmixmca env genv ", 2 },
	/* A value such as "node" may also be a program's name. */
	{ " bind-to map-by rank-by x output launcher bootstrap ", 1 },
};

static const struct launcher_option *option_named(const char *word)
{
	const char *name = word + strspn(word, "-");
	char *key = xasprintf(" %.*s ", (int)strcspn(name, "="), name);
	const struct launcher_option *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(launcher_options); i++)
		if (strstr(launcher_options[i].names, key))
			found = &launcher_options[i];
	free(key);
	return found;
}

/* Returns the option's last word. */
static char **read_option(struct job *job, char **word)
{
	const struct launcher_option *known = option_named(*word);
	const char *attached = strchr(*word, '=');
	const char *value = attached ? attached + 1 : word[1] ?: "";
	uint64_t ranks;

	if (!known)
		return word;
	if (known->meaning == COPIES_ENVIRONMENT)
		*word = strchr(*word, 'g') ? "-genvnone" : "-envnone";
	job->names_hosts |= known->meaning == HOSTS || known->meaning == HOST_FILE;
	if (known->meaning == HOSTS)
		job->host_list = value;
	if (known->meaning == RANKS && number_from_text(value, INT32_MAX, &ranks))
		job->ranks += ranks;
	/* NAME=VALUE stands for two values. */
	for (int i = 0; i < known->values && word[1] && !strchr(*word, '='); i++)
		word++;
	return word;
}

/* Any other word before the program is the value of an option that we do not know. */
static bool is_program(const char *word)
{
	char *path = find_program(word);
	struct stat status;
	bool found =
		!stat(path ?: word, &status) && S_ISREG(status.st_mode) && status.st_mode & S_IXUSR;

	free(path);
	return found;
}

struct job job_read(char **words)
{
	struct job job = { 0 };
	bool in_program = false;

	for (char **word = words; *word; word++) {
		if (!strcmp(*word, ":"))
			in_program = false;
		else if (!in_program && **word == '-')
			word = read_option(&job, word);
		else
			in_program = in_program || is_program(*word);
	}
	return job;
}
