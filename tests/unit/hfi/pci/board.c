// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/hfi/pci/board.h"

#include <linux/pci_regs.h>

static void *map(struct pci_bus *bus, uint64_t address, size_t length)
{
	struct board *board = container_of(bus, struct board, bus);

	return address < BOARD_RAM && length <= BOARD_RAM - address ? board->ram + address : NULL;
}

static bool interrupt(struct pci_bus *bus, unsigned int vector)
{
	return ++container_of(bus, struct board, bus)->interrupts[vector];
}

static void unplugged(struct pci_bus *bus)
{
	container_of(bus, struct board, bus)->pci = NULL;
}

static void plug(struct board *board, struct port *port)
{
	board->bus = (struct pci_bus){ map, interrupt, unplugged };
	board->port = port;
	board->pci = pci_attach(hfi_of(port->node), &board->bus);
}

struct boards *boards_new(void)
{
	struct boards *boards = xcalloc(1, sizeof(*boards));

	boards->rig = rig_new("pair", 1);
	plug(&boards->a, rig_port(boards->rig, "host0", 1));
	plug(&boards->b, rig_port(boards->rig, "host1", 1));
	return boards;
}

void boards_free(struct boards *boards)
{
	rig_free(boards->rig);
	free(boards);
}

uint64_t board_read(struct board *board, uint32_t offset)
{
	uint8_t word[8] = { 0 };

	pci_read(board->pci, offset, sizeof(word), word);
	return wire_load(word, sizeof(word));
}

void board_write(struct board *board, uint32_t offset, uint64_t value)
{
	pci_write(board->pci, offset, sizeof(value), &(uint64_t){ htole64(value) });
}

static void start_receiver(struct board *board, unsigned int n)
{
	for (unsigned int i = 0; i < 8; i++)
		SET_AT(board, RCV_ARRAY, 8 * n + i,
		       BIT(63) | BIT(36) | (EAGER_AT(n) / TID_PAGE + i));
	SET_AT(board, RCV_HDR_ADDR, n, QUEUE_AT(n));
	SET_AT(board, RCV_HDR_CNT, n, QUEUE_ENTRIES / 32);
	SET_AT(board, RCV_HDR_ENT_SIZE, n, 4);
	SET_AT(board, RCV_HDR_TAIL_ADDR, n, TAIL_AT + 8 * n);
	SET_AT(board, RCV_EGR_CTRL, n, BIT(32) | n);
	SET_AT(board, RCV_TID_CTRL, n, BIT(32) | (2 + n));
	SET_AT(board, RCV_CTXT_CTRL, n, LINUX_CONTEXT);
}

void board_start_sender(struct board *board)
{
	SET(board, SEND_CTXT_CTRL, (uint64_t)PIO_BLOCKS << 48);
	SET(board, SEND_CTXT_ERR_CLEAR, UINT64_MAX);
	SET(board, SEND_PIO_INIT_CTXT, 2);
	SET(board, SEND_CTXT_CTRL, (uint64_t)PIO_BLOCKS << 48 | 1);
	board->next_block = 0;
}

void board_set_up(struct board *board, uint16_t lid)
{
	static const uint32_t masks[] = { R_DCC_ERR_FLG_EN,	R_DC8051_ERR_EN,
					  R_RCV_ERR_MASK,	R_SEND_EGRESS_ERR_MASK,
					  R_SEND_CTXT_ERR_MASK, R_SEND_DMA_ENG_ERR_MASK };
	static const uint32_t checks[] = { R_SEND_CTXT_CHECK_ENABLE, R_SEND_DMA_CHECK_ENABLE };

	pci_write_config(board->pci, PCI_COMMAND, 1, &(uint8_t){ PCI_COMMAND_MASTER });
	for (size_t i = 0; i < ARRAY_SIZE(masks); i++)
		board_write(board, masks[i], UINT64_MAX);
	for (unsigned int i = 0; i < INTERRUPT_WORDS; i++)
		SET_AT(board, CCE_INT_MASK, i, UINT64_MAX);
	for (unsigned int i = 0; i < STEERING_MAP_SIZE / 8; i++)
		SET_AT(board, RCV_QP_MAP_TABLE, i, 0x0101010101010101);
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		board_write(board, checks[i], LINUX_CHECKS);
		board_write(board, checks[i] + 0x20, 0xffff0000 | lid);
	}
	SET(board, DCC_CFG_PORT_CONFIG1, 0xffff0000 | lid);
	SET(board, RCV_PARTITION_KEY, 0xffff7fff8001);
	SET(board, RCV_CTRL, 0x17);
	start_receiver(board, 0);
	start_receiver(board, 1);
	SET_AT(board, SEND_SC2VLT, 1, UINT64_C(15) << 56);
	SET_AT(board, SEND_LEN_CHECK, 0, (4096 + 124) / 4);
	SET_AT(board, SEND_LEN_CHECK, 1, (uint64_t)(2048 + 124) / 4 << 48);
	SET(board, SEND_CTXT_CREDIT_RETURN_ADDR, CREDITS_AT);
	SET(board, SEND_CTRL, 1);
	board_start_sender(board);
}

void board_start_engine(struct board *board)
{
	SET(board, SEND_DMA_BASE_ADDR, RING_AT);
	SET(board, SEND_DMA_CTRL, 2);
	SET(board, SEND_DMA_ENG_ERR_CLEAR, UINT64_MAX);
	SET(board, SEND_DMA_CTRL, 4);
	SET(board, SEND_DMA_LEN_GEN, BIT(18) | RING_ENTRIES);
	SET(board, SEND_DMA_CTRL, 9);
	board_took(board, 16);
	board->next_descriptor = 0;
}

uint64_t board_command(struct board *board, uint8_t command, uint64_t data)
{
	SET(board, DC8051_CFG_HOST_CMD_0, data << 16 | command << 8 | 1);
	return GET(board, DC8051_CFG_HOST_CMD_1) >> 16;
}

uint32_t board_ram_word(struct board *board, unsigned int word)
{
	SET(board, DC8051_CFG_RAM_ACCESS_CTRL, BIT(16) | word * 4);
	return GET(board, DC8051_CFG_RAM_ACCESS_RD_DATA) >> word % 2 * 32;
}

void board_poll(struct board *board)
{
	board_command(board, 3, 0x20);
	GET(board, DC8051_STS_CUR_STATE);
}

void boards_train(struct boards *boards)
{
	board_poll(&boards->a);
	board_poll(&boards->b);
	fabric_advance(boards->rig->fabric, 2 * NS_PER_MS);
	for (struct board *board = &boards->a; board <= &boards->b; board++) {
		board_command(board, 3, 0x50);
		SET(board, DCC_CFG_PORT_CONFIG, (uint64_t)PORT_ARMED << 48);
		SET(board, DCC_CFG_PORT_CONFIG, (uint64_t)PORT_ACTIVE << 48);
		GET(board, DC8051_DBG_ERR_INFO);
		board_took(board, 250);
	}
}

struct boards *boards_new_active(void)
{
	struct boards *boards = boards_new();

	board_set_up(&boards->a, 1);
	board_set_up(&boards->b, 2);
	board_start_engine(&boards->a);
	board_start_engine(&boards->b);
	boards_train(boards);
	return boards;
}

bool board_took(struct board *board, unsigned int source)
{
	bool raised = GET_AT(board, CCE_INT_STATUS, source / 64) & BIT(source % 64);

	SET_AT(board, CCE_INT_CLEAR, source / 64, BIT(source % 64));
	return raised;
}

struct outgoing outgoing_of(const struct packet *packet)
{
	struct outgoing outgoing = { 0 };

	outgoing.length = pbc_size + packet_to_wire(packet, outgoing.bytes + pbc_size) -
			  (packet->bypass ? 0 : ICRC_SIZE);
	pbc_set_dwords(outgoing.bytes, outgoing.length / 4);
	pbc_set_bypass(outgoing.bytes, packet->bypass);
	pbc_set_vl(outgoing.bytes, packet_sc(packet) == SC_MANAGEMENT ? VL_MANAGEMENT : 0);
	return outgoing;
}

struct outgoing outgoing_datagram(struct packet_route route, size_t length)
{
	uint8_t payload[MTU_MAX], *bth;
	struct packet packet;

	route.slid = route.slid ?: 1;
	route.dlid = route.dlid ?: 2;
	route.pkey = route.pkey ?: PKEY_DEFAULT;
	for (size_t i = 0; i < length; i++)
		payload[i] = i + 1;
	bth = packet_begin(&packet, &route);
	bth_set_opcode(bth, OPCODE_UD_SEND_ONLY);
	bth_set_qpn(bth, 2);
	packet_extend(&packet, deth_size);
	packet_finish(&packet, payload, length, NULL);
	return outgoing_of(&packet);
}

void board_pio(struct board *board, const struct outgoing *outgoing)
{
	for (size_t at = 0; at < ROUND_UP(outgoing->length, 64); at += 8)
		board_write(board,
			    R_PIO + (at < 64 ? BIT(24) : 0) +
				    (board->next_block * 64 + at) % (PIO_BLOCKS * 64),
			    wire_load(outgoing->bytes + at, 8));
	board->next_block += DIV_ROUND_UP(outgoing->length, 64);
}

void board_post(struct board *board, uint64_t first_word, uint64_t second_word)
{
	unsigned int number = board->next_descriptor++;
	uint8_t *descriptor = board->ram + RING_AT + number % RING_ENTRIES * 16;

	wire_store(descriptor, 8, first_word);
	wire_store(descriptor + 8, 8, second_word ^ number / RING_ENTRIES % 4 << 2);
	SET(board, SEND_DMA_TAIL, board->next_descriptor % RING_ENTRIES);
}

void board_sdma(struct board *board, const struct outgoing *outgoing)
{
	memcpy(board->ram + DATA_AT, outgoing->bytes, outgoing->length);
	board_post(board, BIT(63) | UINT64_C(16) << 48 | DATA_AT, 0);
	board_post(board, BIT(62) | (uint64_t)(outgoing->length - 16) << 48 | (DATA_AT + 16), 0);
}
