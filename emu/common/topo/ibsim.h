/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What ibsim adds to ibnetdiscover's format: modules, aliases and console commands. */
#pragma once

#include "emu/common/topo/reader.h"

struct quoted {
	const char *text; /* not terminated */
	size_t length;
};

bool take_quoted(const char **cursor, struct quoted *quoted);
/* A number between the two characters of `brackets`. */
bool take_enclosed(const char **cursor, const char *brackets, int base, uint64_t *number);

struct ibsim {
	struct topo_listing *listing;
	struct quoted module; /* that the lines now belong to; may be empty */
	struct topo_map *alias_names; /* "module@alias" to an index into `aliases` */
	struct topo_half *aliases;
	size_t alias_count;
	struct ibsim_command *commands;
	size_t command_count;
};

/* A name as seen from outside the module: "module#node" or "module@alias". */
struct quoted ibsim_full_name(const struct ibsim *ibsim, struct quoted name);

/* Gives the near end of a half a name, by which another module lays the cable. */
bool ibsim_add_alias(struct ibsim *ibsim, struct quoted name, const struct topo_half *half);

bool ibsim_is_command(const char *line);
/* Keeps a command, which must last as long as the listing, until all cables are laid. */
void ibsim_add_command(struct ibsim *ibsim, const char *line);

/* Lays the listing's cables, runs the commands in order, and frees both. */
void ibsim_finish(struct ibsim *ibsim);
