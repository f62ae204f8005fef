/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Programs that write rdma_cm commands, on a fabric with a virtual clock. */
#pragma once

#include "emu/model/rdma_cm/id.h"
#include "tests/unit/rig.h"

#define SERVER_PORT 7174
#define SERVER_QPN 0x22
#define CLIENT_QPN 0x33
#define UID 0x1234

/* One attempt of the CM: 4.096 us * 2^20, and a little for the path. */
#define ATTEMPT (4600 * NS_PER_MS)

struct program {
	struct fabric *fabric;
	struct ucma_file *file;
	int pending; /* as poll() would see it */
	union ucma_response response;
};

/* The default fabric, with a program on each of host0 and host2. */
struct scene {
	struct rig *rig;
	struct ucma *ucma;
	struct program server, client;
};

void scene_open(struct scene *scene, uint64_t seed);
void scene_open_on(struct scene *scene, struct rig *rig);
void scene_close(struct scene *scene);
void program_open(struct program *program, struct scene *scene, uint32_t host);
void program_close(struct program *program);

/* Writes a command, and lets the fabric settle. Members named `response` must not be 0. */
int program_write(struct program *program, uint32_t code, const void *body, size_t size,
		  const void *extra, size_t extra_size);
#define COMMAND(program, code, type, ...)                                                         \
	program_write(program, RDMA_USER_CM_CMD_##code, &(struct rdma_ucm_##type){ __VA_ARGS__ }, \
		      sizeof(struct rdma_ucm_##type), NULL, 0)
#define MUST(program, ...) ck_assert_int_eq(COMMAND(program, __VA_ARGS__), 0)

/* IPv4 or IPv6 */
struct sockaddr_in6 ip(const char *text, uint16_t port);

uint32_t create_id(struct program *program, uint16_t space);
int bind_ip(struct program *program, uint32_t id, const char *address, uint16_t port);
int set_option(struct program *program, uint32_t id, uint32_t name, uint32_t value, size_t size);
uint32_t listen_on(struct program *program, uint16_t space, const char *address, int backlog);
uint32_t resolve_address(struct program *program, uint16_t space, const char *address);
uint32_t resolve_route(struct program *program, uint16_t space, const char *address);
uint32_t connect_to(struct program *program, uint16_t space, const char *address, uint32_t qpn);
void accept_request(struct program *program, uint32_t id, uint32_t qpn);
struct ib_uverbs_qp_attr qp_attributes(struct program *program, uint32_t id, uint32_t state);

struct rdma_ucm_event_resp expect_event(struct program *program, enum ucma_event_type type,
					int status);
void expect_no_event(struct program *program);

struct pair {
	uint32_t listener, server, client;
};

struct pair establish(struct scene *scene);

/* Loses the next `count` CM or SA messages with this attribute that leave a port. */
struct loss {
	struct link_filter filter;
	uint16_t attribute;
	unsigned int count, seen;
	uint8_t last[MAD_SIZE_IB];
};

void lose(struct loss *loss, struct port *port, uint16_t attribute, unsigned int count);
