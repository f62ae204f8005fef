/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The daemon's side of the control protocol. Handlers run on the model thread and never block. */
#pragma once

#include "emu/abi/control.h"
#include "emu/common/row.h"
#include "emu/common/topo/topology.h"

struct daemon;
struct node;
struct port;

struct request {
	struct daemon *daemon;
	struct json_object *arguments; /* the whole request */
	struct json_object *result; /* set by the handler, if it has one; the reply takes it over */
	enum status status;
	char *error;

	/*
	 * A handler with much to do sets `step`, which is then called until it returns false or
	 * fails the request. Each call should be brief: a node's rows, say. The daemon serves others
	 * between calls, even while paused, so keep indices across them, not pointers into the fabric.
	 * If `result` is an array, it is sent and emptied after each call, and the steps wait for a
	 * client that does not read. Any other result is sent at the end.
	 */
	bool (*step)(struct request *request);
	size_t steps; /* taken so far */
	void *state; /* the handler's; free() is called on it at the end */
	void (*release)(struct request *request); /* optional; also runs if the client hangs up */
	bool result_begun;

	/* A handler that needs news from elsewhere sets `waits`, and calls request_go_on() later. */
	bool waits;
	void (*wake)(void *waiter); /* set by whoever sends the reply */
	void *waiter;
};

void request_go_on(struct request *request);

/* REGISTER(control_commands, struct control_command, link) = { "link", handle_link }; */
struct control_command {
	const char *name;
	void (*handle)(struct request *request);
};

/* Runs the handler for one line of the protocol. */
struct request *control_begin(struct daemon *daemon, const char *text, size_t size);

/* Once it does not wait: writes the reply's next slice, which may be empty. False if the last. */
bool control_write_slice(struct request *request, FILE *out);

void control_end(struct request *request); /* at any point after control_begin() */

/* These make the reply an error, and return false. The first error stands. */
PRINTF_LIKE(2, 3) bool request_invalid(struct request *request, const char *format, ...);
PRINTF_LIKE(2, 3) bool request_refuse(struct request *request, const char *format, ...);
/* If there is an error, makes the request invalid with it, frees it and returns true. */
bool request_reject(struct request *request, char *error);

/*
 * Arguments by key. One that is missing or wrong fails the request and gives NULL or false, so ask
 * request_has() first about those that are optional. Numbers may come as text, also in hex.
 */
bool request_has(const struct request *request, const char *key);
bool request_flag(const struct request *request, const char *key); /* false if missing */
const char *request_string(struct request *request, const char *key);
bool request_number(struct request *request, const char *key, uint64_t max, uint64_t *value);
int request_host_number(struct request *request); /* under the key "host"; -1 if it is wrong */
/* A host for a program, by "name" or "turn", which it also describes in the result; or -1. */
int request_choose_host(struct request *request);
struct node *request_node(struct request *request, const char *key); /* host, description, GUID */
struct port *request_port(struct request *request, const char *key); /* NODE/PORT */
/* The port that holds the LID. A switch's name alone stands for its port 0. */
struct port *request_end_port(struct request *request, const char *key);
/* The same, but it may be another part's. */
struct port *request_any_end_port(struct request *request, const char *key);

/* Refuses the request, and returns false, if the port has none. */
bool request_needs_cable(struct request *request, const struct port *port);
/* The same if the node is a guest's adapter, whose state is its driver's. */
bool request_needs_imitation(struct request *request, struct node *node);

pid_t manager_pid(const struct daemon *daemon); /* of the one that --sm started, or 0 */
bool manager_runs_on(const struct daemon *daemon, uint32_t host); /* likewise */
const char *port_state_name(const struct port *port); /* "Down", "Init", "Armed", "Active" */
/* A cable is listed at one of its ends only: an adapter's, or else the earlier node's. */
bool is_first_end(const struct port *port, const struct port *peer);

/* These make the result an object, and add a member to it. */
PRINTF_LIKE(3, 4)
void result_text(struct request *request, const char *key, const char *format, ...);
void result_number(struct request *request, const char *key, uint64_t value);
void result_bool(struct request *request, const char *key, bool value);

void row_port(struct json_object *row, const char *key, const struct port *port); /* "sw0/47" */

/*
 * `softhfi show NAME [NODE] [-j]`. The table's columns are the keys of its rows, in order of first
 * appearance; a key that a row lacks prints as "-".
 *
 *	REGISTER(control_tables, struct control_table, qps) = { "qps", list_qps };
 */
struct table;

struct control_table {
	const char *name;
	/* Called for each node, or for the one that the user named. */
	void (*list)(struct table *table, struct daemon *daemon, struct node *node);
	bool whole_fabric; /* `list` is called once, without a node */
	/* Optional: fails the request and returns false. `node` is NULL if the user named none. */
	bool (*admits)(struct request *request, const struct node *node);
};

/*
 * For a node with many entries: gives the next `most` of `count`, from *first up to the result.
 * `list` is called for the node until it has had them all.
 */
size_t table_slice(struct table *table, size_t count, size_t most, size_t *first);

/* A place for what calls of `list` share. It starts NULL, and is freed at the end. */
void **table_memory(struct table *table);

/* Starts a row, with the column "node" filled in. The others add a cell to it. */
void table_row(struct table *table);
PRINTF_LIKE(3, 4) void table_text(struct table *table, const char *key, const char *format, ...);
void table_number(struct table *table, const char *key, uint64_t value);
void table_bool(struct table *table, const char *key, bool value);

/* `softhfi set NODE[/PORT] KEY VALUE` */
struct setting {
	struct request *request; /* for errors, and for the daemon */
	struct node *node;
	struct port *port; /* for keys with `of_port` */
	const char *key;
	const char *value;
};

/* REGISTER(control_keys, struct control_key, contexts) = { .name = "contexts", ... }; */
struct control_key {
	const char *name; /* for a family of keys, a label such as "COUNTER" */
	const char *values; /* for `softhfi show keys`: "N", "1x|2x|3x|4x" */
	const char *help;
	bool of_port; /* an adapter's name alone then means its first port */
	bool (*matches)(const char *key); /* for a family of keys; otherwise NULL */
	void (*set)(const struct setting *setting); /* changes nothing if it fails the request */
	bool of_end_port; /* with `of_port`: see request_end_port() */
	bool of_adapter; /* a switch has no such key */
};

bool setting_number(const struct setting *setting, uint64_t max, uint64_t *value);
bool setting_bool(const struct setting *setting, bool *value); /* on|off, yes|no, 1|0 */
