/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The command's side of the control protocol, and the printing of results. */
#pragma once

#include "tools/core/command.h"

/* Connects to the running fabric, or gives -1 and an error to free. */
int fabric_connect(char **error);

/* Starts a request. Pairs of key and text follow, up to a NULL key; a NULL text is left out. */
__attribute__((sentinel)) struct json_object *request_new(const char *command, ...);

/*
 * Sends and frees a request. Returns an enum status, having printed any error. If `result` is not
 * NULL it receives the result, for json_object_put().
 */
int request_send(struct json_object *request, struct json_object **result);

/* The same, but gives the error to the caller to free instead of printing it. */
int request_try(struct json_object *request, struct json_object **result, char **error);

/* The same for a reply that takes long. `await` returns once the descriptor can be read. */
int request_try_slow(struct json_object *request, void (*await)(int fd, void *context),
		     void *context, struct json_object **result, char **error);

/* Members of a result: NULL or 0 if there is no such key. */
const char *member_text(struct json_object *object, const char *key);
uint64_t member_number(struct json_object *object, const char *key);

void print_json(struct json_object *value);

/* Prints an array of objects in aligned columns, with control characters escaped. */
void print_table(struct json_object *rows);

/* Sends a request whose result is such an array, and prints it as a table or, with -j, as JSON. */
int request_print(const struct call *call, struct json_object *request);
