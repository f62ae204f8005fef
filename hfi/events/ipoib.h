/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The driver's hfi1_tx events for accelerated IPoIB. */
#pragma once

#include "trace/kernel.h"

/*
 * The kernel follows pointers as it prints these events, which no reader of a file can. Our
 * addresses are made up, and have the number of the queue or engine in their last byte.
 */
enum made_up_kind {
	MADE_UP_QUEUE = 1,
	MADE_UP_ENGINE,
	MADE_UP_REQUEST,
	MADE_UP_BUFFER
};

static inline void *made_up_address(enum made_up_kind kind, uint32_t serial, uint8_t number)
{
	return (void *)(uintptr_t)(UINT64_C(0xffff888000000000) | (uint64_t)kind << 32 |
				   serial << 8 | number);
}

#define IPOIB_TXQ_FIELDS(F)                  \
	F(STRING, dev)                       \
	F(INT, struct hfi1_ipoib_txq *, txq) \
	F(INT, struct sdma_engine *, sde)    \
	F(INT, ulong, head)                  \
	F(INT, ulong, tail)                  \
	F(INT, uint, used)                   \
	F(INT, uint, flow)                   \
	F(INT, int, stops)                   \
	F(INT, int, no_desc)                 \
	F(INT, u8, idx)                      \
	F(INT, u8, stopped)
TRACE_CLASS(ipoib_txq, IPOIB_TXQ_FIELDS,
	    "[%s] txq %llx idx %u sde %llx:%u cpu 0 head %lx tail %lx flow %x used %u stops %d "
	    "no_desc %d stopped %u",
	    __get_str(dev), REC->txq, REC->idx, REC->sde, (REC->sde & 0xff), REC->head, REC->tail,
	    REC->flow, REC->used, REC->stops, REC->no_desc, REC->stopped);
TRACE_EVENT(hfi1_tx, hfi1_txq_alloc_tx, ipoib_txq);
TRACE_EVENT(hfi1_tx, hfi1_txq_complete, ipoib_txq);
TRACE_EVENT(hfi1_tx, hfi1_txq_poll, ipoib_txq);
TRACE_EVENT(hfi1_tx, hfi1_txq_full, ipoib_txq);
TRACE_EVENT(hfi1_tx, hfi1_txq_xmit_unstopped, ipoib_txq);
TRACE_EVENT(hfi1_tx, hfi1_txq_queued, ipoib_txq);
TRACE_EVENT(hfi1_tx, hfi1_txq_wakeup, ipoib_txq);
TRACE_EVENT(hfi1_tx, hfi1_txq_stop, ipoib_txq);
TRACE_EVENT(hfi1_tx, hfi1_txq_wake, ipoib_txq);
TRACE_EVENT(hfi1_tx, hfi1_flow_flush, ipoib_txq);
TRACE_EVENT(hfi1_tx, hfi1_flow_switch, ipoib_txq);

#define IPOIB_TX_FIELDS(F)                   \
	F(STRING, dev)                       \
	F(INT, struct ipoib_txreq *, tx)     \
	F(INT, struct hfi1_ipoib_txq *, txq) \
	F(INT, struct sk_buff *, skb)        \
	F(INT, ulong, idx)
TRACE_CLASS(ipoib_tx, IPOIB_TX_FIELDS, "[%s] tx %llx txq %llx,%u skb %llx idx %lu", __get_str(dev),
	    REC->tx, REC->txq, (REC->txq & 0xff), REC->skb, REC->idx);
TRACE_EVENT(hfi1_tx, hfi1_tx_consume, ipoib_tx);
TRACE_EVENT(hfi1_tx, hfi1_tx_produce, ipoib_tx);
