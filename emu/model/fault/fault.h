/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The faults injected into one fabric. With none, no packet takes a step more. */
#pragma once

#include "emu/common/fault/spec.h"
#include "emu/model/fabric/fabric.h"

#define FAULTS_MAX 4096

struct fault {
	struct faults *faults;
	struct fault_spec spec;
	char *text; /* the keys and values, as given */
	unsigned int id;
	struct node *node;
	struct port *port; /* NULL for a fault of a node */
	uint64_t seen; /* packets or calls that it matched */
	uint64_t hits;
	uint64_t random_state;
	uint64_t started;
	struct timer timer;
	TAILQ_ENTRY(fault) link;

	TAILQ_ENTRY(fault) port_link; /* packet faults */
	struct queue held[2]; /* by direction; an entry's time is when it is due */
	struct work release;

	bool is_down; /* flap and reboot */
};

TAILQ_HEAD(fault_list, fault);

struct faults {
	struct fabric *fabric;
	struct fault_list all; /* by id */
	unsigned int count;
	unsigned int last_id;
	size_t held_bytes;
	struct node_listener listener;
};

struct faults *faults_new(struct fabric *fabric);
/* Must come before fabric_free(). */
void faults_free(struct faults *faults);

/* Takes the words of `softhfi fault add`. Returns NULL with a message to free, changing nothing. */
struct fault *fault_add(struct faults *faults, int count, const char *const *words, char **error);
/* The same for a fault of a saved fabric, which goes on from where it was. */
struct saved_fault;
char *fault_resume(struct faults *faults, const struct saved_fault *saved);
struct fault *fault_find(const struct faults *faults, uint64_t id);
/* Undoes what can be: held packets go on, links and agents return. Counters stay. */
void fault_delete(struct fault *fault);
void faults_clear(struct faults *faults);

/* The errno to give a host's call on a type of device, or 0. */
int faults_errno(struct faults *faults, uint32_t host, const char *device, const char *call);

/* Counts a match, and decides by skip, count and probability whether the fault strikes. */
bool fault_strikes(struct fault *fault);

static inline bool fault_is_spent(const struct fault *fault)
{
	return fault->hits >= fault->spec.value[KEY_COUNT];
}

static inline bool fault_is_outage(const struct fault *fault)
{
	return fault->spec.kind == FAULT_FLAP || fault->spec.kind == FAULT_REBOOT;
}

static inline struct model *fault_model(const struct fault *fault)
{
	return &fault->faults->fabric->model;
}

/* Each kind's start and stop. When `stop` runs, the fault has left the list. */
void packet_fault_start(struct fault *fault);
void packet_fault_stop(struct fault *fault);
void agent_fault_update(struct fault *fault);
void outage_start(struct fault *fault);
void outage_stop(struct fault *fault);
void ramp_start(struct fault *fault);
/* In place of its start, for a flap or a reboot whose next change is due after `delay`. */
void outage_resume(struct fault *fault, uint64_t delay);
