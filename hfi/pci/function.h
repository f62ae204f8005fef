/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the blocks of the PCI function share. */
#pragma once

#include "hfi/pci/registers.h"
#include "mad/sma/cable.h"

#define REGISTER_PAGE 4096
#define RAM_8051_WORDS 1024
#define EPROM_WORDS 512

/* Sources of interrupts. A context's or an engine's number is added to its first. */
enum {
	SOURCE_RCV_ERROR = 1,
	SOURCE_EGRESS_ERROR = 6,
	SOURCE_SDMA_ERROR = 16,
	SOURCE_SEND_ERROR = 32,
	SOURCE_SDMA = 192,
	SOURCE_SDMA_PROGRESS = 208,
	SOURCE_SDMA_IDLE = 224,
	SOURCE_DCC_ERROR = 248,
	SOURCE_8051 = 250,
	SOURCE_RCV_AVAILABLE = 256,
	SOURCE_RCV_URGENT = 416,
	SOURCE_SEND_CREDIT = 576,
};

/* What a send context and an SDMA engine have in common: each may have to wait for the fabric. */
struct txe_source {
	struct pci *pci;
	unsigned int number;
	struct sender *sender; /* outlives resets, so that a driver cannot shed back-pressure */
	struct work resume;
};

struct send_context {
	struct txe_source source;
	struct pio_buffer *buffer; /* NULL until the driver has initialised the context */
};

#define STORED_HEADERS 32
#define STORED_HEADER_SIZE 64

struct engine {
	struct txe_source source;
	uint8_t generation;
	uint32_t length; /* of the packet so far */
	bool in_packet;
	uint8_t edits_to_come; /* descriptors that hold edits of the header */
	uint8_t headers[STORED_HEADERS][STORED_HEADER_SIZE];
	uint8_t packet[pbc_size + PACKET_WIRE_MAX];
};

struct receiver {
	struct rcv_context rcv;
	bool head_moved; /* since the watchdog last looked */
	bool abandoned; /* by its reader, so it no longer holds packets back */
};

struct dc_link {
	struct port_listener listener;
	struct timer training;
	bool probed;
	uint8_t physical; /* as the 8051 shows it */
	uint8_t lanes; /* that the driver has been told of */
	uint8_t idle_messages; /* a bit for each that the driver has yet to read */
};

struct firmware {
	uint32_t ram[RAM_8051_WORDS];
	uint16_t messages;
};

struct qsfp {
	uint8_t phase;
	uint8_t clocks; /* of the current byte, whose ninth is the acknowledgement */
	uint8_t byte;
	uint8_t address;
	uint8_t lines; /* that the driver pulls low */
	bool pulls_data;
	bool was_read;
	uint8_t memory[CABLE_MEMORY_SIZE]; /* as it was then */
};

struct pci {
	struct hfi_driver driver;
	struct port *port;
	struct model *model;
	struct pci_bus *bus;
	struct client_memory memory;
	uint8_t config[PCI_CONFIG_SIZE];
	uint64_t *pages[R_PIO / REGISTER_PAGE]; /* of registers; NULL until used */
	bool vector_busy[PCI_VECTORS]; /* sent, and none of its sources has been cleared since */

	struct dc_link link;
	struct firmware firmware;
	struct qsfp qsfp;
	uint32_t eprom_address;
	uint32_t eprom[EPROM_WORDS];

	struct steering steering;
	struct timer watchdog;
	struct receiver receivers[RECEIVE_CONTEXTS];
	struct tid_entry array[ARRAY_ENTRIES];
	struct send_context senders[CHIP_SEND_CONTEXTS];
	struct engine engines[CHIP_SDMA_ENGINES];
};

static inline uint64_t field(uint64_t word, unsigned int shift, unsigned int width)
{
	return word >> shift & wire_mask(width);
}

/* function.c */
void *dma_map(struct pci *pci, uint64_t address, size_t length);
/* Writes a word, after all that was written before. A wrong address loses it, as on a real bus. */
void dma_store(struct pci *pci, uint64_t address, uint64_t value);
bool is_frozen(struct pci *pci);
/* A function-level reset, which leaves the configuration space alone. */
void function_reset(struct pci *pci);

/* config.c */
void config_reset(struct pci *pci);
bool config_allows_dma(const struct pci *pci);

/* interrupts.c */
void interrupt_raise(struct pci *pci, unsigned int source);
/* Sets bits of an error register, and interrupts for those that `mask` has. */
void error_raise(struct pci *pci, uint64_t *status, uint64_t mask, uint64_t errors,
		 unsigned int source);

/* counters.c: these give false if no counter has that offset. */
bool counter_register_read(struct port *port, uint32_t offset, uint64_t *value);
bool counter_register_write(struct port *port, uint32_t offset, uint64_t value);

/* firmware.c */
enum firmware_message {
	MESSAGE_IDLE_SMA = 1 << 2,
	MESSAGE_VERIFY_CAP = 1 << 6,
	MESSAGE_LINK_UP = 1 << 7,
	MESSAGE_LINK_DOWN = 1 << 8,
	MESSAGE_DOWNGRADE = 1 << 9,
};

/* The general words of the 8051's RAM. */
enum {
	RAM_TX_SETTINGS = 0x06,
	RAM_LOCAL_FABRIC = 0x08,
	RAM_LOCAL_LINK_MODE = 0x09,
	RAM_LOCAL_LNI = 0x0c,
	RAM_REMOTE_LNI = 0x0d,
	RAM_VERSION = 0x0e,
	RAM_REMOTE_PHY = 0x0f,
	RAM_REMOTE_FABRIC = 0x10,
	RAM_REMOTE_WIDTH = 0x11,
	RAM_QUALITY = 0x14,
	RAM_REMOTE_DEVICE = 0x15,
	RAM_DOWN_REASON = 0x16,
	RAM_GENERAL_WORDS,
};

void firmware_reset(struct pci *pci);
void firmware_tell(struct pci *pci, enum firmware_message message);

/* link.c */
void dc_attach(struct pci *pci);
void dc_detach(struct pci *pci);
/* Takes the link down, and keeps it so until the driver asks. */
void dc_reset(struct pci *pci);
void dc_note_probed(struct pci *pci);
void dc_change_state(struct pci *pci, uint8_t state);
void dc_send_idle(struct pci *pci);
/* The oldest message of the neighbour's that has not been read, or 0. */
uint8_t dc_take_idle(struct pci *pci);

/* qsfp.c */
bool qsfp_was_swapped(const struct pci *pci);

/* eprom.c */
void eprom_fill(struct pci *pci);

/* receive.c */
void rxe_attach(struct pci *pci);
void rxe_stop(struct pci *pci);

/* egress.c */
void txe_open(struct txe_source *source, struct pci *pci, unsigned int number,
	      void (*resume)(struct work *work));
void txe_close(struct txe_source *source);
/* After false, `resume` runs when it may. */
bool txe_may_send(const struct txe_source *source);
/* The checks, as enum send_check, that a packet fails. `checks` is its source's CHECK_ENABLE. */
uint32_t txe_check(struct pci *pci, const uint64_t *checks, const uint8_t *pbc);
/* Sends the bytes that follow a PBC. All that it counts are there. */
void txe_transmit(struct txe_source *source, const uint8_t *pbc);
void txe_report(struct pci *pci, uint64_t errors);

/* pio.c */
void pio_attach(struct pci *pci);
void pio_stop(struct pci *pci);
void pio_write(struct pci *pci, uint32_t offset, size_t size, const void *from);

/* sdma.c */
void sdma_attach(struct pci *pci);
void sdma_stop(struct pci *pci);
