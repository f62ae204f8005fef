/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The registers of BAR 0 that mean something to us, under the names of Linux's chip_registers.h.
 * Each has 64 bits. Any other is storage that reads 0 after a reset, or a counter (counters.c).
 */
#pragma once

#include "hfi/pci/pci.h"

/* Silicon has 65,536, but Linux's probe reads RCV_ARRAY_CNT once for each. */
#define ARRAY_ENTRIES 8192
#define INTERRUPT_WORDS 12
#define FLOW_REGISTERS_AT 0x800 /* in a context's user page */

/* `n` counts the copies of a register: contexts, engines or the words of a table. */
typedef uint64_t register_reader(struct pci *pci, unsigned int n);
/* Runs when `value` has been stored. */
typedef void register_writer(struct pci *pci, unsigned int n, uint64_t value);

struct pci_register {
	uint32_t offset, count, stride;
	uint64_t reset; /* its value after one */
	bool read_only;
	uint32_t clears; /* writing 1 clears that bit of the register at this offset */
	register_reader *read; /* instead of what is stored */
	register_writer *write;
};

#define ONE 1, 8
#define WORDS(count) (count), 8
#define PER_RCV RECEIVE_CONTEXTS, 0x100
#define PER_USER_PAGE RECEIVE_CONTEXTS, 0x1000
#define PER_SEND CHIP_SEND_CONTEXTS, 0x100
#define PER_ENGINE CHIP_SDMA_ENGINES, 0x100
#define STATUS .read_only = true
#define FIXED(value) .read_only = true, .reset = (value)

/* Name, offset, how many and how far apart, and the rest of struct pci_register. */
#define PCI_REGISTERS(R)                                                                         \
	/* Silicon of revision B1. Linux deadlocks at link down with the simulator's code. */    \
	R(CCE_REVISION, 0x0, ONE, FIXED(0x03020711))                                             \
	R(CCE_REVISION2, 0x8, ONE, FIXED(0))                                                     \
	R(CCE_CTRL, 0x10, ONE, .write = control_freeze)                                          \
	R(CCE_STATUS, 0x18, ONE, STATUS)                                                         \
	R(CCE_MSIX_TABLE, 0x100000, ONE) /* the bus keeps this and the next */                   \
	R(CCE_MSIX_PBA, 0x110000, ONE)                                                           \
	R(CCE_INT_MAP, 0x110500, WORDS(INTERRUPT_WORDS * 8), .write = interrupts_changed)        \
	R(CCE_INT_STATUS, 0x110800, WORDS(INTERRUPT_WORDS), STATUS)                              \
	R(CCE_INT_MASK, 0x110900, WORDS(INTERRUPT_WORDS), .write = interrupts_changed)           \
	R(CCE_INT_CLEAR, 0x110a00, WORDS(INTERRUPT_WORDS), .clears = R_CCE_INT_STATUS,           \
	  .write = interrupts_cleared)                                                           \
	R(CCE_INT_FORCE, 0x110b00, WORDS(INTERRUPT_WORDS), .write = interrupts_forced)           \
                                                                                                 \
	R(ASIC_CFG_SBUS_EXECUTE, 0x400008, ONE)                                                  \
	R(ASIC_STS_SBUS_RESULT, 0x400010, ONE, .read = firmware_sbus_result)                     \
	R(ASIC_QSFP1_IN, 0x400240, ONE, .read = qsfp_pins)                                       \
	R(ASIC_QSFP1_OE, 0x400248, ONE, .write = qsfp_drive)                                     \
	R(ASIC_EEP_ADDR_CMD, 0x400308, ONE, .write = eprom_seek)                                 \
	R(ASIC_EEP_DATA, 0x400310, ONE, .read = eprom_next_word)                                 \
	R(MISC_CFG_RSA_CMD, 0x500a08, ONE)                                                       \
	R(MISC_CFG_FW_CTRL, 0x501000, ONE, .read = firmware_rsa_status)                          \
                                                                                                 \
	R(DCC_CFG_PORT_CONFIG, 0x600008, ONE, .read = dc_port_config, .write = dc_set_state)     \
	R(DCC_CFG_PORT_CONFIG1, 0x600010, ONE, .write = dc_set_lid)                              \
	R(DCC_ERR_FLG, 0x600050, ONE, STATUS)                                                    \
	R(DCC_ERR_FLG_EN, 0x600058, ONE)                                                         \
	R(DCC_ERR_FLG_CLR, 0x600060, ONE, .clears = R_DCC_ERR_FLG)                               \
	R(DC_LCB, 0x601000, WORDS(512))                                                          \
	R(DC8051_CFG_RAM_ACCESS_CTRL, 0x602008, ONE, .write = firmware_access_ram)               \
	R(DC8051_CFG_RAM_ACCESS_STATUS, 0x602018, ONE, STATUS)                                   \
	R(DC8051_CFG_RAM_ACCESS_RD_DATA, 0x602020, ONE, STATUS)                                  \
	R(DC8051_CFG_HOST_CMD_0, 0x602028, ONE, .write = firmware_command)                       \
	R(DC8051_CFG_HOST_CMD_1, 0x602030, ONE, STATUS)                                          \
	R(DC8051_CFG_LOCAL_GUID, 0x602038, ONE, STATUS)                                          \
	R(DC8051_STS_REMOTE_GUID, 0x602040, ONE, STATUS)                                         \
	R(DC8051_STS_REMOTE_NODE_TYPE, 0x602048, ONE, STATUS)                                    \
	R(DC8051_STS_CUR_STATE, 0x602060, ONE, .read = dc_physical_state)                        \
	R(DC8051_DBG_ERR_INFO, 0x6020d8, ONE, .read = firmware_take_messages)                    \
	R(DC8051_ERR_FLG, 0x6020e0, ONE, STATUS)                                                 \
	R(DC8051_ERR_CLR, 0x6020e8, ONE, .clears = R_DC8051_ERR_FLG)                             \
	R(DC8051_ERR_EN, 0x6020f0, ONE)                                                          \
	R(DC8051_CFG_EXT_DEV_0, 0x602118, ONE)                                                   \
	R(DC8051_CFG_EXT_DEV_1, 0x602120, ONE, STATUS)                                           \
	R(DC8051_STS_REMOTE_PORT_NO, 0x602130, ONE, STATUS)                                      \
                                                                                                 \
	R(RCV_CTRL, 0x1000000, ONE, .write = rxe_steer)                                          \
	R(RCV_STATUS, 0x1000008, ONE, FIXED(BIT(9))) /* its buffers are initialised */           \
	R(RCV_CONTEXTS, 0x1000010, ONE, FIXED(RECEIVE_CONTEXTS))                                 \
	R(RCV_ARRAY_CNT, 0x1000018, ONE, FIXED(ARRAY_ENTRIES))                                   \
	R(RCV_MULTICAST, 0x1000030, ONE, .write = rxe_steer)                                     \
	R(RCV_BYPASS, 0x1000038, ONE, .write = rxe_steer)                                        \
	R(RCV_VL15, 0x1000048, ONE, .write = rxe_steer)                                          \
	R(RCV_ERR_INFO, 0x1000050, ONE, .clears = R_RCV_ERR_INFO)                                \
	R(RCV_ERR_STATUS, 0x1000060, ONE, STATUS)                                                \
	R(RCV_ERR_MASK, 0x1000068, ONE)                                                          \
	R(RCV_ERR_CLEAR, 0x1000070, ONE, .clears = R_RCV_ERR_STATUS)                             \
	R(RCV_QP_MAP_TABLE, 0x1000100, WORDS(STEERING_MAP_SIZE / 8), .write = rxe_steer)         \
	R(RCV_PARTITION_KEY, 0x1000200, WORDS(PKEYS_ADAPTER / 4), .write = rxe_set_pkeys)        \
	R(RCV_RSM_CFG, 0x1000600, WORDS(RSM_RULES), .write = rxe_steer)                          \
	R(RCV_RSM_SELECT, 0x1000700, WORDS(RSM_RULES), .write = rxe_steer)                       \
	R(RCV_RSM_MATCH, 0x1000800, WORDS(RSM_RULES), .write = rxe_steer)                        \
	R(RCV_RSM_MAP_TABLE, 0x1000900, WORDS(STEERING_MAP_SIZE / 8), .write = rxe_steer)        \
	R(RCV_CTXT_CTRL, 0x1100000, PER_RCV, .write = rxe_control)                               \
	R(RCV_EGR_CTRL, 0x1100010, PER_RCV)                                                      \
	R(RCV_TID_CTRL, 0x1100018, PER_RCV, .write = rxe_control)                                \
	R(RCV_KEY_CTRL, 0x1100020, PER_RCV, .write = rxe_control)                                \
	R(RCV_HDR_ADDR, 0x1100028, PER_RCV)                                                      \
	R(RCV_HDR_CNT, 0x1100030, PER_RCV)                                                       \
	R(RCV_HDR_ENT_SIZE, 0x1100038, PER_RCV)                                                  \
	R(RCV_HDR_TAIL_ADDR, 0x1100048, PER_RCV, .write = rxe_control)                           \
	R(RCV_ARRAY, 0x1200000, WORDS(ARRAY_ENTRIES), .write = rxe_set_entry)                    \
	R(RCV_HDR_TAIL, 0x1300000, PER_USER_PAGE, STATUS) /* struct rcv_registers starts here */ \
	R(RCV_HDR_HEAD, 0x1300008, PER_USER_PAGE, .write = rxe_head_moved)                       \
	R(RCV_EGR_INDEX_TAIL, 0x1300010, PER_USER_PAGE, STATUS)                                  \
	R(RCV_EGR_INDEX_HEAD, 0x1300018, PER_USER_PAGE, .write = rxe_head_moved)                 \
	R(RCV_EGR_OFFSET_TAIL, 0x1300020, PER_USER_PAGE, STATUS)                                 \
	/* After the above, since it spans their pages: `n` is a word of those. */               \
	R(RCV_USER_PAGES, 0x1300000, WORDS(RECEIVE_CONTEXTS * 512), .read = rxe_user_word,       \
	  .write = rxe_set_user_word)                                                            \
                                                                                                 \
	R(SEND_CTRL, 0x1800000, ONE, .write = txe_control)                                       \
	R(SEND_CONTEXTS, 0x1800010, ONE, FIXED(CHIP_SEND_CONTEXTS))                              \
	R(SEND_DMA_ENGINES, 0x1800018, ONE, FIXED(CHIP_SDMA_ENGINES))                            \
	R(SEND_PIO_MEM_SIZE, 0x1800020, ONE, FIXED(1 << 20))                                     \
	R(SEND_DMA_MEM_SIZE, 0x1800028, ONE, FIXED(392 << 10))                                   \
	R(SEND_PIO_INIT_CTXT, 0x1800038, ONE, .write = pio_init)                                 \
	R(SEND_EGRESS_ERR_STATUS, 0x1800080, ONE, STATUS)                                        \
	R(SEND_EGRESS_ERR_MASK, 0x1800088, ONE)                                                  \
	R(SEND_EGRESS_ERR_CLEAR, 0x1800090, ONE, .clears = R_SEND_EGRESS_ERR_STATUS)             \
	R(SEND_SC2VLT, 0x18000b0, WORDS(SC_COUNT / 8), .write = txe_set_lanes)                   \
	R(SEND_LEN_CHECK, 0x18000d0, WORDS(2), .write = txe_set_lanes)                           \
	R(SEND_EGRESS_ERR_INFO, 0x1800f00, ONE, .clears = R_SEND_EGRESS_ERR_INFO)                \
	R(SEND_CTXT_CTRL, 0x1900000, PER_SEND, .write = pio_control)                             \
	R(SEND_CTXT_STATUS, 0x1900008, PER_SEND, STATUS)                                         \
	R(SEND_CTXT_CREDIT_CTRL, 0x1900010, PER_SEND)                                            \
	R(SEND_CTXT_CREDIT_STATUS, 0x1900018, PER_SEND, .read = pio_credit_status)               \
	R(SEND_CTXT_CREDIT_RETURN_ADDR, 0x1900020, PER_SEND)                                     \
	R(SEND_CTXT_CREDIT_FORCE, 0x1900028, PER_SEND, .write = pio_force_credits)               \
	R(SEND_CTXT_ERR_STATUS, 0x1900040, PER_SEND, STATUS)                                     \
	R(SEND_CTXT_ERR_MASK, 0x1900048, PER_SEND)                                               \
	R(SEND_CTXT_ERR_CLEAR, 0x1900050, PER_SEND, .clears = R_SEND_CTXT_ERR_STATUS)            \
	R(SEND_CTXT_CHECK_ENABLE, 0x1900080, PER_SEND) /* struct check_registers starts here */  \
	R(SEND_DMA_CTRL, 0x1a00000, PER_ENGINE, .write = sdma_control)                           \
	R(SEND_DMA_STATUS, 0x1a00008, PER_ENGINE, STATUS)                                        \
	R(SEND_DMA_BASE_ADDR, 0x1a00010, PER_ENGINE)                                             \
	R(SEND_DMA_LEN_GEN, 0x1a00018, PER_ENGINE, .write = sdma_set_ring)                       \
	R(SEND_DMA_TAIL, 0x1a00020, PER_ENGINE, .write = sdma_tail_moved)                        \
	R(SEND_DMA_HEAD, 0x1a00028, PER_ENGINE, STATUS)                                          \
	R(SEND_DMA_HEAD_ADDR, 0x1a00030, PER_ENGINE)                                             \
	R(SEND_DMA_ENG_ERR_STATUS, 0x1a00060, PER_ENGINE, STATUS)                                \
	R(SEND_DMA_ENG_ERR_MASK, 0x1a00068, PER_ENGINE)                                          \
	R(SEND_DMA_ENG_ERR_CLEAR, 0x1a00070, PER_ENGINE, .clears = R_SEND_DMA_ENG_ERR_STATUS)    \
	R(SEND_DMA_CHECK_ENABLE, 0x1a00080, PER_ENGINE) /* and here */

#define OFFSETS(name, offset, count, stride, ...) R_##name = (offset), R_##name##_STRIDE = (stride),
#define R(...) OFFSETS(__VA_ARGS__)
enum {
	PCI_REGISTERS(R) R_PIO = 0x2000000 /* the send contexts' buffers fill the rest */
};
#undef R

/* What is stored in a register, to read or change without its handlers. */
#define REG_AT(pci, name, n) (*register_word(pci, R_##name + (n)*R_##name##_STRIDE))
#define REG(pci, name) REG_AT(pci, name, 0)
/* The bytes of a table that has an entry in each. */
#define REG_BYTE(pci, name, index) ((uint8_t)(REG_AT(pci, name, (index) / 8) >> (index) % 8 * 8))

/* The words of a 4 KiB page lie together, and stay in place until registers_free(). */
uint64_t *register_word(struct pci *pci, uint32_t offset);
/* With handlers, as the driver's own access. */
uint64_t register_read(struct pci *pci, uint32_t offset);
void register_write(struct pci *pci, uint32_t offset, uint64_t value);
void registers_reset(struct pci *pci);
void registers_free(struct pci *pci);

register_reader eprom_next_word, firmware_rsa_status, firmware_sbus_result, firmware_take_messages,
	dc_physical_state, dc_port_config, pio_credit_status, qsfp_pins, rxe_user_word;
register_writer control_freeze, txe_control, txe_set_lanes, eprom_seek, firmware_access_ram,
	firmware_command, interrupts_changed, interrupts_cleared, interrupts_forced, dc_set_lid,
	dc_set_state, pio_control, pio_force_credits, pio_init, qsfp_drive, rxe_control,
	rxe_head_moved, rxe_set_entry, rxe_set_pkeys, rxe_set_user_word, rxe_steer, sdma_control,
	sdma_set_ring, sdma_tail_moved;
