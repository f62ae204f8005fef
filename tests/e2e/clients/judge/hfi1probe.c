// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* hfi1probe LID: what /dev/hfi1_0 answers, with one context that sends to itself. */
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/e2e/clients/judge/probe.h"
#include "tests/e2e/clients/psm/endpoint.h"

#define AREA (16 * PAGE)

static int fd;

static int call_ioctl(struct endpoint *endpoint, unsigned long request, void *argument)
{
	return ioctl(fd, request, argument) ? -errno : 0;
}

static void *call_map(struct endpoint *endpoint, uint64_t token, size_t size, int protection)
{
	void *address = mmap(NULL, size, protection, MAP_SHARED, fd, token - token % PAGE);

	return address == MAP_FAILED ? NULL : address;
}

static int call_writev(struct endpoint *endpoint, const struct iovec *vectors, int count)
{
	return writev(fd, vectors, count) < 0 ? -errno : 0;
}

static struct endpoint self = { call_ioctl, call_map, call_writev }, *const at = &self;
static uint8_t *area;

static int assign(uint32_t version, uint16_t sharers, uint16_t place)
{
	return call_ioctl(
		at, HFI1_IOCTL_ASSIGN_CTXT,
		&(struct hfi1_user_info){ version, .subctxt_cnt = sharers, .subctxt_id = place });
}

static int set(unsigned long request, unsigned long value)
{
	return call_ioctl(at, request, &value);
}

static short poll_now(void)
{
	struct pollfd entry = { fd, POLLIN };

	poll(&entry, 1, 0);
	return entry.revents;
}

static void probe_without_context(void)
{
	static const unsigned long requests[] = { HFI1_IOCTL_CTXT_INFO,
						  HFI1_IOCTL_USER_INFO,
						  HFI1_IOCTL_TID_UPDATE,
						  HFI1_IOCTL_TID_FREE,
						  HFI1_IOCTL_CREDIT_UPD,
						  HFI1_IOCTL_RECV_CTRL,
						  HFI1_IOCTL_POLL_TYPE,
						  HFI1_IOCTL_ACK_EVENT,
						  HFI1_IOCTL_SET_PKEY,
						  HFI1_IOCTL_CTXT_RESET,
						  HFI1_IOCTL_TID_INVAL_READ,
						  HFI1_IOCTL_GET_VERS,
						  0x1b00 };

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		printf("early ioctl %#lx\t%s\n", requests[i],
		       error_name(call_ioctl(at, requests[i], area)));
	SHOW_NUMBER(*(uint32_t *)area);
	SHOW_NUMBER(poll_now());
	SHOW_ERRNO(read(fd, area, 8));
	SHOW_ERRNO(write(fd, area, 8));
	SHOW_ERRNO(lseek(fd, 1, SEEK_SET));
	SHOW_ERROR(call_writev(at, (struct iovec[]){ { area, 8 }, { area, 8 } }, 2));
	SHOW_POINTER(call_map(at, 0, PAGE, PROT_READ));
	SHOW_ERROR(assign(5 << 16, 0, 0));
	SHOW_ERROR(assign(VERSION, 9, 0));
	SHOW_ERROR(call_ioctl(at, HFI1_IOCTL_ASSIGN_CTXT, NULL));
}

static void probe_context(void)
{
	const struct hfi1_ctxt_info *context = &self.context;
	const struct hfi1_base_info *base = &self.base;
	int status;

	SHOW_NUMBER(context->runtime_flags);
	SHOW_NUMBER(context->rcvegr_size);
	SHOW_NUMBER(context->rcvhdrq_cnt);
	SHOW_NUMBER(context->rcvhdrq_entsize);
	SHOW_NUMBER(context->sdma_ring_size);
	SHOW_NUMBER(base->hw_version);
	SHOW_NUMBER(base->sw_version);
	SHOW_NUMBER(base->bthqp);
	SHOW_NUMBER(base->user_regbase >> 24);
	SHOW_NUMBER(self.status->dev);
	SHOW_NUMBER(self.status->port);
	SHOW_NUMBER(poll_now() + 0);
	SHOW_ERROR(assign(VERSION, 0, 0));
	SHOW_ERROR(set(0x1b00, 0));
	SHOW_ERROR(set(HFI1_IOCTL_SET_PKEY, 0x7fff));
	SHOW_ERROR(set(HFI1_IOCTL_SET_PKEY, 0xffff));
	SHOW_ERROR(set(HFI1_IOCTL_SET_PKEY, 0x8123));
	SHOW_ERROR(set(HFI1_IOCTL_SET_PKEY, 0x0001));
	SHOW_ERROR(set(HFI1_IOCTL_POLL_TYPE, 9));
	SHOW_ERROR(set(HFI1_IOCTL_ACK_EVENT, ~0UL));
	SHOW_ERROR(call_ioctl(at, HFI1_IOCTL_CTXT_INFO, NULL));
	SHOW_ERROR(call_ioctl(at, HFI1_IOCTL_RECV_CTRL, NULL));
	SHOW_POINTER(call_map(at, base->rcvhdr_bufbase, PAGE, PROT_READ));
	SHOW_POINTER(call_map(at, base->sc_credits_addr, PAGE, PROT_WRITE));
	SHOW_POINTER(call_map(at, base->events_bufbase, PAGE, PROT_WRITE));
	SHOW_POINTER(call_map(at, base->rcvhdrtail_base, PAGE, PROT_READ));
	SHOW_POINTER(call_map(at, base->user_regbase + (1 << 16), PAGE, PROT_READ));
	SHOW_POINTER(call_map(at, base->user_regbase + (1 << 12), PAGE, PROT_READ));
	SHOW_POINTER(call_map(at, base->user_regbase | 0xf << 24, PAGE, PROT_READ));
	SHOW_POINTER(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, base->user_regbase) !=
		     MAP_FAILED);
	if (!fork())
		_exit(-call_ioctl(at, HFI1_IOCTL_CREDIT_UPD, NULL));
	wait(&status);
	printf("a child's ioctl\t%s\n", error_name(WEXITSTATUS(status)));
}

static int errors_only(int result)
{
	return MIN(result, 0);
}

static void probe_tids(void)
{
	uint32_t tids[32];

	SHOW_ERROR(errors_only(endpoint_register(at, area, 0, tids)));
	SHOW_ERROR(errors_only(endpoint_register(at, area + 8, PAGE, tids)));
	SHOW_ERROR(errors_only(endpoint_register(at, NULL, PAGE, tids)));
	SHOW_NUMBER(endpoint_register(at, area, 100, tids));
	SHOW_NUMBER(pages_of_tid(tids[0]));
	SHOW_NUMBER(endpoint_free(at, tids, 1));
	SHOW_NUMBER(endpoint_free(at, tids, +1));
	SHOW_NUMBER(endpoint_free(at, tids, 0));
	SHOW_NUMBER(endpoint_free(at, NULL, 1));
	SHOW_NUMBER(endpoint_invalid(at, tids));
	SHOW_ERROR(errors_only(endpoint_register(at, area, PAGE, NULL)));
}

static void show_arrival(void)
{
	struct arrival arrival;

	while (!endpoint_receive(at, &arrival))
		usleep(200);
	printf(" [errors %lx expected %d bytes %d psn %x]", arrival.errors, arrival.expected,
	       arrival.length, be32toh(arrival.header.bth[2]));
}

static void probe_sdma(const char *question, struct sdma *sdma)
{
	volatile struct hfi1_sdma_comp_entry *slot =
		&self.completions[sdma->head.info.comp_idx % 128];
	int error = sdma_submit(at, sdma);

	while (slot->status == QUEUED)
		usleep(200);
	printf("SDMA with %s\t%s status %d code %d", question, error_name(error), slot->status,
	       slot->errcode);
	for (int i = 0; !error && slot->status == COMPLETE && i < sdma->head.info.npkts; i++)
		show_arrival();
	puts("");
}

#define SDMA(change)                                           \
	do {                                                   \
		sdma_prepare(&sdma, at, at, area, 3000, 1024); \
		sdma.head.info.comp_idx = slot++;              \
		change;                                        \
		probe_sdma(#change, &sdma);                    \
	} while (0)

static void probe_sending(void)
{
	struct hfi1_pkt_header header = header_to(at, at, 100);
	struct sdma sdma;
	int slot = 0;

	endpoint_send(at, &header, area, 100);
	printf("PIO\t");
	show_arrival();
	puts("");
	SDMA((void)0);
	SDMA(sdma.head.info.comp_idx += 128);
	/* Not a request for no packets: Linux never ends it, and then hangs in close(). */
	SDMA(sdma.head.info.fragsize = 0);
	SDMA(sdma.head.info.ctrl &= 0xff);
	SDMA(sdma.head.info.ctrl |= 9 << 8);
	SDMA(sdma.head.info.ctrl &= ~0xf0);
	SDMA(sdma.count = 1);
	SDMA(sdma.vectors[0].iov_len--);
	SDMA(sdma.vectors[1].iov_len = 0);
	SDMA(sdma.vectors[1].iov_base = NULL);
	SDMA(sdma.head.header.bth[0] ^= htobe32(0x80000000));
	SDMA(sdma.head.header.lrh[0] ^= htobe16(1));
	SDMA(sdma.head.header.lrh[0] |= htobe16(0x1000));
	SDMA(sdma.head.header.pbc[0] |= htole16(0x1000));
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	NEED(argc == 2 && (fd = open("/dev/hfi1_0", O_RDWR)) >= 0);
	self.lid = atoi(argv[1]);
	NEED((area = aligned_alloc(PAGE, AREA)));
	memset(area, 0, AREA);
	probe_without_context();
	NEED(!endpoint_open(at, NULL) && self.status);
	probe_context();
	probe_tids();
	probe_sending();
}
