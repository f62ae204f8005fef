/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the commands for guests share. */
#pragma once

#include "emu/common/guest.h"
#include "tools/core/command.h"

/* In a guest's folder, FABRIC_GUESTS/HOST-NUMBER. */
#define GUEST_SOCKET "exec"
#define GUEST_READY "ready" /* there while the guest takes commands */
#define GUEST_REPORT "report" /* the last oops, or why the guest ended */

/* A guest of the running fabric, as its daemon knows it. */
struct guest {
	struct json_object *facts; /* the result of the request "guest" */
	const char *name;
	char *folder;
	char *console;
	struct guest_spec spec;
};

/* These return an enum status, having printed any error. Close the guest only after success. */
int guest_open(struct guest *guest, const char *name);
void guest_close(struct guest *guest);

/* A host's folder, to free, or NULL if the host is no guest. */
char *guest_folder(uint32_t host);
bool guest_has(const char *folder, const char *name);
/* These give a SOCK_SEQPACKET socket by its name in the folder, or -1. */
int guest_listen(const char *folder, const char *name);
int guest_connect(const char *folder, const char *name);
/* Prints GUEST_REPORT on standard error, and says whether there is one. */
bool guest_print_report(const char *folder);

/* Where `guest prepare` keeps its files, and the QEMU to run, which may be missing. To free. */
char *guest_cache(void);
char *guest_qemu(void);

/*
 * Checks a guest's kernel and module, whose paths start from `directory`. With a `folder`, links
 * to them there, and with `pack` also makes the initramfs: see guest-image.
 */
int guest_image(const struct guest_spec *spec, const char *directory, const char *folder,
		bool pack);

/* Makes the image, and gives QEMU's command line. Its two character devices get these sockets. */
int guest_command_line(const struct guest *guest, int console, int port, char ***words);
void words_free(char **words);

/* Runs a command in a guest as `exec` does, and gives its status as a shell would. */
int guest_exec(const char *name, const char *folder, char **args);

/*
 * Runs a script of busybox's shell, with `args` (or NULL) as $1 and on, and its output to `output`.
 * Gives up if the guest is silent for long.
 */
int guest_script(const char *name, const char *folder, const char *script, char *const *args,
		 int output);
