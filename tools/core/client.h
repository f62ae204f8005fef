/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The command's side of the control protocol, and the printing of results. */
#pragma once

#include "tools/core/command.h"

/* Connects to the running fabric, or gives -1 and an error to free. */
int fabric_connect(char **error);

/* Starts a request. Pairs of key and text follow, up to a NULL key; a NULL text is left out. */
__attribute__((sentinel)) struct json_object *request_new(const char *command, ...);

/* The request that has the command's name, and its arguments by the command's `keys`. */
struct json_object *request_of(const struct call *call);
/* The `run` of a command that only sends that, and of one that also prints the rows it gets. */
int request_forward(const struct call *call);
int request_print(const struct call *call);

/*
 * Sends and frees a request. Returns an enum status, having printed any error. If `result` is not
 * NULL it receives the result, for json_object_put().
 */
int request_send(struct json_object *request, struct json_object **result);

/* The same, but gives the error to the caller to free instead of printing it. */
int request_try(struct json_object *request, struct json_object **result, char **error);
/* The same, but only says whether it worked. */
bool request_quietly(struct json_object *request, struct json_object **result);

/* As request_try(), for a reply that takes long. `await` returns once it can be read. */
int request_try_slow(struct json_object *request, void (*await)(int fd, void *context),
		     void *context, struct json_object **result, char **error);

/* Members of a result: NULL or 0 if there is no such key. */
const char *member_text(struct json_object *object, const char *key);
uint64_t member_number(struct json_object *object, const char *key);

void print_json(struct json_object *value);

/* Prints an array of objects in aligned columns, with control characters escaped. */
void print_table(struct json_object *rows);

/* Prints such an array as a table or, with -j, as JSON, and frees it. Gives STATUS_OK. */
int print_rows(const struct call *call, struct json_object *rows);
