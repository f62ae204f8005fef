// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The chip's processors as the driver talks to them. No image is run, and any signature will do. */
#include "hfi/pci/function.h"

#define SBUS_DONE 3
#define SBUS_READ_COMPLETE (4 << 2)
#define RSA_START 2
#define RSA_DONE (2 << 2)

#define VERSION_8051 (1 << 24 | 27 << 16)
#define RAM_READ BIT(16)
#define RAM_WRITE BIT(24)
#define RAM_DONE BIT(16)
#define LANES 4
#define RAM_LANE_WORDS 8
#define SET_BY_8051 1

enum {
	COMMAND_LOAD_CONFIG = 1,
	COMMAND_READ_CONFIG,
	COMMAND_CHANGE_STATE,
	COMMAND_SEND_IDLE,
	COMMAND_MISC, /* lends the LCB's registers, which we never bar */
	COMMAND_READ_IDLE,
	COMMAND_READ_LCB,
	COMMAND_WRITE_LCB,
};

enum {
	ANSWER_INVALID = 1,
	ANSWER_SUCCESS
};

uint64_t firmware_sbus_result(struct pci *pci, unsigned int n)
{
	return SBUS_READ_COMPLETE | (REG(pci, ASIC_CFG_SBUS_EXECUTE) & 1 ? SBUS_DONE : 0);
}

uint64_t firmware_rsa_status(struct pci *pci, unsigned int n)
{
	return REG(pci, MISC_CFG_RSA_CMD) == RSA_START ? RSA_DONE : 0;
}

void firmware_reset(struct pci *pci)
{
	pci->firmware = (struct firmware){ .ram[RAM_VERSION] = VERSION_8051 };
}

void firmware_tell(struct pci *pci, enum firmware_message message)
{
	pci->firmware.messages |= message;
	error_raise(pci, &REG(pci, DC8051_ERR_FLG), REG(pci, DC8051_ERR_EN), SET_BY_8051,
		    SOURCE_8051);
}

uint64_t firmware_take_messages(struct pci *pci, unsigned int n)
{
	uint16_t messages = pci->firmware.messages;

	pci->firmware.messages = 0;
	return messages;
}

void firmware_access_ram(struct pci *pci, unsigned int n, uint64_t value)
{
	uint32_t *ram = pci->firmware.ram, *pair = ram + field(value, 3, 9) * 2;

	ram[RAM_QUALITY] = pci->port->link_quality << 24 | pci->port->neighbor_down_reason << 16;
	REG(pci, DC8051_CFG_RAM_ACCESS_STATUS) = value & (RAM_READ | RAM_WRITE) ? RAM_DONE : 0;
	REG(pci, DC8051_CFG_RAM_ACCESS_RD_DATA) = (uint64_t)pair[1] << 32 | pair[0];
}

/* The words of the four lanes follow the general ones. */
static uint32_t *config_word(struct pci *pci, uint64_t data)
{
	unsigned int lane = field(data, 32, 8), word = field(data, 40, 8);

	return &pci->firmware
			.ram[word + (lane < LANES ? RAM_GENERAL_WORDS + lane * RAM_LANE_WORDS : 0)];
}

static uint32_t lcb_register(uint64_t data)
{
	return R_DC_LCB + field(data, 0, 8) * 8;
}

/* A command carries 48 bits each way. The rest of an LCB register goes through EXT_DEV. */
static uint64_t read_lcb(struct pci *pci, uint64_t data)
{
	uint64_t value = register_read(pci, lcb_register(data));

	REG(pci, DC8051_CFG_EXT_DEV_1) = field(value, 48, 16) << 16;
	return value;
}

static void write_lcb(struct pci *pci, uint64_t data)
{
	register_write(pci, lcb_register(data),
		       field(data, 8, 40) | field(REG(pci, DC8051_CFG_EXT_DEV_0), 8, 24) << 40);
}

static bool run_command(struct pci *pci, unsigned int command, uint64_t data, uint64_t *result)
{
	switch (command) {
	case COMMAND_LOAD_CONFIG:
		*config_word(pci, data) = data;
		break;
	case COMMAND_READ_CONFIG:
		*result = *config_word(pci, data);
		break;
	case COMMAND_CHANGE_STATE:
		dc_change_state(pci, data);
		break;
	case COMMAND_SEND_IDLE:
		dc_send_idle(pci);
		break;
	case COMMAND_READ_IDLE:
		*result = dc_take_idle(pci) << 8;
		break;
	case COMMAND_READ_LCB:
		*result = read_lcb(pci, data);
		break;
	case COMMAND_WRITE_LCB:
		write_lcb(pci, data);
		break;
	default:
		return command == COMMAND_MISC;
	}
	return true;
}

/* Bit 0 says that a command is new, and in the answer that it is done. */
void firmware_command(struct pci *pci, unsigned int n, uint64_t value)
{
	uint64_t result = 0;
	bool known = value & 1 && run_command(pci, field(value, 8, 8), value >> 16, &result);

	REG(pci, DC8051_CFG_HOST_CMD_1) =
		value & 1 ? result << 16 | (known ? ANSWER_SUCCESS : ANSWER_INVALID) << 8 | 1 : 0;
}
