// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Expected payload that the receiving process copies out of the sender's stage. */
#include "hfi/driver/user/sdma.h"
#include "tests/unit/hfi/driver/courier.h"
#include "tests/unit/hfi/driver/user/process.h"

#define WINDOW ((size_t)128 * 1024)
#define FRAGMENT 8192

struct transfer {
	struct cluster *cluster;
	struct user_file *sender, *receiver;
	struct claim claim;
	uint32_t tid;
};

/* Sends one window, whose last packet alone leaves a header. */
static struct transfer start(void)
{
	struct cluster *cluster = cluster_new();
	struct transfer transfer = { cluster, &process_of(cluster->a)->file,
				     &process_of(cluster->b)->file };
	struct sdma sdma;

	transfer.claim.ring = transfer.receiver->errands.ring;
	transfer.claim.ring->offered = true;
	fill_pattern(heap_of(cluster->a), WINDOW, 1);
	ck_assert_int_eq(endpoint_register(cluster->b, heap_of(cluster->b), WINDOW, &transfer.tid),
			 1);
	transfer.receiver->context->rcv.flows[0] = TID_FLOW_VALID | TID_FLOW_SUPPRESS_HEADERS;
	sdma_prepare(&sdma, cluster->a, cluster->b, heap_of(cluster->a), WINDOW, FRAGMENT);
	sdma_aim(&sdma, &transfer.tid, 1, 0, 0, 0, WINDOW / FRAGMENT);
	kdeth_set_suppress_header((uint8_t *)&sdma.head.header.kdeth, true);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	cluster_serve(cluster);
	return transfer;
}

static void expect_landed(const struct transfer *transfer)
{
	struct cluster *cluster = transfer->cluster;
	struct arrival arrival;

	ck_assert(endpoint_receive(cluster->b, &arrival));
	ck_assert(arrival.expected && !arrival.errors);
	ck_assert(!memcmp(heap_of(cluster->b), heap_of(cluster->a), WINDOW));
	ck_assert_ptr_null(*sdma_lease(transfer->sender, transfer->sender->sdma->taken));
}

TEST(no_header_shows_before_the_payload_ahead_of_it_has_landed)
{
	struct transfer transfer = start();
	struct cluster *cluster = transfer.cluster;
	struct hfi1_pkt_header header = header_to(cluster->a, cluster->b, 8);
	unsigned int writes = process_of(cluster->b)->writes;
	struct arrival arrival;

	endpoint_send(cluster->a, &header, "it's in", 8);
	cluster_serve(cluster);
	ck_assert(claim_copy(&transfer.claim));
	cluster_serve(cluster);
	ck_assert(!endpoint_receive(cluster->b, &arrival));
	ck_assert_uint_eq(transfer.receiver->context->rcv.registers->tail, 0);
	ck_assert(finish_copy(&transfer.claim));
	cluster_serve(cluster);
	expect_landed(&transfer);
	ck_assert(endpoint_receive(cluster->b, &arrival));
	ck_assert_str_eq((const char *)arrival.payload, "it's in");
	ck_assert_uint_eq(process_of(cluster->b)->writes, writes);
	cluster_free(cluster);
}

LOOP_TEST(the_device_writes_for_a_process_that_fails_to, FAILINGS)
{
	struct transfer transfer = start();

	ck_assert(claim_copy(&transfer.claim));
	fail_copy(&transfer.claim, _i);
	fabric_advance(transfer.cluster->rig->fabric, COPY_PATIENCE);
	expect_landed(&transfer);
	ck_assert(!finish_copy(&transfer.claim));
	cluster_free(transfer.cluster);
}

LOOP_TEST(payload_lands_before_its_pages_are_freed_unmapped_or_protected, 3)
{
	struct transfer transfer = start();
	uintptr_t heap = (uintptr_t)heap_of(transfer.cluster->b);

	ck_assert(claim_copy(&transfer.claim));
	if (_i == 0)
		ck_assert_int_eq(endpoint_free(transfer.cluster->b, &transfer.tid, 1), 1);
	else if (_i == 1)
		user_unmapped(transfer.receiver, heap, heap + WINDOW);
	else
		user_protected(transfer.receiver);
	expect_landed(&transfer);
	ck_assert(!finish_copy(&transfer.claim));
	cluster_free(transfer.cluster);
}

TEST(a_sender_waits_for_a_stage_that_a_receiver_still_needs)
{
	struct transfer transfer = start();
	struct sdma_mailbox *mailbox = &process_memory(transfer.sender)->mailbox;

	mailbox->count = 0;
	while (mailbox->answered == mailbox->posted) {
		ck_assert_uint_lt(mailbox->posted++, SDMA_STAGES);
		cluster_serve(transfer.cluster);
	}
	fabric_advance(transfer.cluster->rig->fabric, COPY_PATIENCE);
	cluster_serve(transfer.cluster);
	ck_assert_uint_eq(mailbox->answered, SDMA_STAGES);
	expect_landed(&transfer);
	cluster_free(transfer.cluster);
}

LOOP_TEST(either_process_may_end_during_a_copy, 2)
{
	struct transfer transfer = start();

	ck_assert(claim_copy(&transfer.claim));
	user_close(_i ? transfer.sender : transfer.receiver);
	if (_i)
		ck_assert(finish_copy(&transfer.claim));
	else
		ck_assert_ptr_null(*sdma_lease(transfer.sender, 1));
	ck_assert(!memcmp(heap_of(transfer.cluster->b), heap_of(transfer.cluster->a), WINDOW));
	cluster_free(transfer.cluster);
}
