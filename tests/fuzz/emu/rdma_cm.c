// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Programs write any commands at all, and a peer sends any CM messages, while time passes. */
#include "emu/model/rdma_cm/id.h"
#include "mad/cm/messages.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/rig.h"

enum {
	FILES = 3,
	PEER = FILES
};
enum {
	WHO = 0x3,
	LONG_WAIT = 0x4,
	ECHO_ID = 0x8,
	REOPEN = 0x10
};

static void ignore(void *owner)
{
}

/* Two are on host0, and one on host1. The tickets are easy to guess. */
static struct ucma_file *open_file(struct ucma *ucma, unsigned int who)
{
	struct ucma_file *file = ucma_open(ucma, who / 2, ignore, NULL);

	file->ticket = who;
	return file;
}

/* The code, the size, and as much of the body as the input cares to give. */
static void write_command(struct ucma_file *file, struct fuzz_input *input)
{
	struct {
		struct rdma_ucm_cmd_hdr header;
		uint8_t body[512];
	} command = {};
	struct ucma_reply reply;

	command.header.cmd = fuzz_number(input, 1);
	command.header.in = 2 * fuzz_number(input, 1);
	command.header.out = 2 * fuzz_number(input, 1);
	fuzz_take(input, command.body, 2 * fuzz_number(input, 1));
	if (!ucma_call(file, UCMA_OP_WRITE, &command, sizeof(command), &reply) &&
	    reply.size > MIN(command.header.out, sizeof(reply.response)))
		abort();
}

static void remember_sender(struct mad_agent *agent, const struct mad_message *message)
{
	*(uint32_t *)agent->params.owner = cm_sender_id(message->data);
}

/* Ids are random, so the peer can be told to use the one that it last heard. */
static void send_message(struct mad_agent *peer, bool echo_id, struct fuzz_input *input)
{
	uint8_t mad[MAD_SIZE_IB] = { MAD_VERSION_IB, UMAD_CLASS_CM, CM_CLASS_VERSION,
				     UMAD_METHOD_SEND };
	uint32_t heard = *(uint32_t *)peer->params.owner;

	mad_set_attribute(mad, fuzz_number(input, 1));
	fuzz_take(input, mad + mad_size, fuzz_number(input, 1) % (sizeof(mad) - mad_size + 1));
	if (echo_id && mad_attribute(mad) == UMAD_CM_ATTR_SIDR_REP)
		cm_sidr_rep_set_request_id(mad, heard);
	else if (echo_id)
		cm_set_receiver_id(mad, heard);
	mad_send(peer, &(struct mad_message){ { 1, 1, MAD_QKEY_GSI }, mad, sizeof(mad) });
}

FUZZ_TARGET(rdma_cm_commands_and_messages)
{
	struct fuzz_input input = { data, size };
	struct rig *rig = rig_new_active("star:3", 0);
	struct ucma *ucma = ucma_new(rig->fabric, false);
	struct ucma_file *files[FILES];
	uint32_t heard = 0;
	struct mad_agent_params params = { .receive = remember_sender,
					   .owner = &heard,
					   .qpn = 1,
					   .class = UMAD_CLASS_CM,
					   .class_version = CM_CLASS_VERSION,
					   .methods = { BIT(UMAD_METHOD_SEND) } };
	struct mad_agent *peer;

	if (mad_agent_register(rig_port(rig, "host2", 1), &params, &peer))
		abort();
	for (unsigned int who = 0; who < FILES; who++)
		files[who] = open_file(ucma, who);
	while (input.size) {
		unsigned int choice = fuzz_number(&input, 1), who = choice & WHO;

		if (who == PEER) {
			send_message(peer, choice & ECHO_ID, &input);
		} else if (choice & REOPEN) {
			ucma_close(files[who]);
			files[who] = open_file(ucma, who);
		} else {
			write_command(files[who], &input);
		}
		fabric_advance(rig->fabric, choice & LONG_WAIT ? 20 * NS_PER_S : NS_PER_MS);
	}
	for (unsigned int who = 0; who < FILES; who++)
		ucma_close(files[who]);
	if (ucma->ids || ucma->groups || ucma->services)
		abort();
	ucma_free(ucma);
	rig_free(rig);
}
