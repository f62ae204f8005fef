// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * hfi1raw: drives /dev/hfi1_0 and /dev/hfi1_1 of one host by system calls and stores alone.
 *
 * usage: hfi1raw SCENARIO
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <linux/userfaultfd.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/e2e/clients/psm/endpoint.h"
#include "tests/e2e/clients/successor.h"

#define CHECK(condition)                                                                \
	do {                                                                            \
		if (!(condition))                                                       \
			errx(1, "line %d: %s (errno %d)", __LINE__, #condition, errno); \
	} while (0)

/* The test's timeout ends a wait that is in vain. */
#define AWAIT(condition)     \
	while (!(condition)) \
	usleep(200)

#define AREA (64 * PAGE)
#define INHERITED_FD 101

struct device {
	struct endpoint endpoint;
	int fd;
};

static struct device devices[2];
static struct endpoint *const a = &devices[0].endpoint, *const b = &devices[1].endpoint;

static int fd_of(struct endpoint *endpoint)
{
	return container_of(endpoint, struct device, endpoint)->fd;
}

static int call_ioctl(struct endpoint *endpoint, unsigned long request, void *argument)
{
	return ioctl(fd_of(endpoint), request, argument) ? -errno : 0;
}

static void *call_map(struct endpoint *endpoint, uint64_t token, size_t size, int protection)
{
	void *address =
		mmap(NULL, size, protection, MAP_SHARED | MAP_LOCKED, fd_of(endpoint), token);

	return address == MAP_FAILED ? NULL : address;
}

static int call_writev(struct endpoint *endpoint, const struct iovec *vectors, int count)
{
	ssize_t result = writev(fd_of(endpoint), vectors, count);

	return result < 0 ? -errno : result;
}

static void open_device(struct device *device, int unit)
{
	char path[64], text[16];
	FILE *lid;

	snprintf(path, sizeof(path), "/sys/class/infiniband/hfi1_%d/ports/1/lid", unit);
	CHECK((lid = fopen(path, "r")) && fgets(text, sizeof(text), lid) && !fclose(lid));
	snprintf(path, sizeof(path), "/dev/hfi1_%d", unit);
	*device = (struct device){ { call_ioctl, call_map, call_writev, strtol(text, NULL, 0) },
				   open(path, O_RDWR) };
	CHECK(device->fd >= 0);
}

static void open_both(void)
{
	for (int unit = 0; unit < 2; unit++) {
		open_device(&devices[unit], unit);
		CHECK(!endpoint_open(&devices[unit].endpoint, NULL));
		CHECK(devices[unit].endpoint.context.unit == unit);
		CHECK(devices[unit].endpoint.context.num_active == 2);
	}
}

static uint8_t *new_pages(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED);
	return pages;
}

static short poll_once(struct endpoint *endpoint, int timeout)
{
	struct pollfd entry = { fd_of(endpoint), POLLIN };

	CHECK(poll(&entry, 1, timeout) >= 0);
	return entry.revents;
}

/* A PIO packet that no call announces. */
static struct arrival send_and_receive(const struct hfi1_pkt_header *header)
{
	struct arrival arrival;

	endpoint_send(a, header, "payload", 8);
	AWAIT(endpoint_receive(b, &arrival));
	return arrival;
}

static void check_device(void)
{
	struct stat status;
	int child, result;

	open_device(&devices[0], 0);
	CHECK(!fstat(fd_of(a), &status) && S_ISCHR(status.st_mode));
	CHECK(open("/dev/hfi1_2", O_RDWR) < 0 && errno == ENOENT);
	CHECK(poll_once(a, -1) == POLLERR);
	CHECK(call_writev(a, &(struct iovec){ "", 1 }, 1) == -EIO);
	CHECK(call_writev(a, mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1) ==
	      -EFAULT);
	CHECK(call_ioctl(a, HFI1_IOCTL_ASSIGN_CTXT, (void *)8) == -EFAULT);
	CHECK(!endpoint_open(a, NULL));
	CHECK(poll_once(a, 0) == 0);
	CHECK(call_ioctl(a, HFI1_IOCTL_TID_UPDATE, (void *)8) == -EFAULT);
	CHECK(call_ioctl(a, HFI1_IOCTL_POLL_TYPE, NULL) == -EFAULT);
	CHECK(!call_map(a, a->base.status_bufbase, PAGE, PROT_WRITE) && errno == EPERM);
	CHECK(!call_map(a, a->base.status_bufbase, 2 * PAGE, PROT_READ) && errno == EINVAL);

	CHECK(!call_writev(a, &(struct iovec){ "", 0 }, 1));
	result = open("/dev/hfi1_0", O_RDONLY);
	CHECK(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, result, 0) == MAP_FAILED && errno == EACCES);
	result = open("/dev/hfi1_0", O_WRONLY);
	CHECK(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, result, 0) == MAP_FAILED && errno == EACCES);

	/* A child's addresses must not be taken for its parent's. */
	result = 0;
	if (!(child = fork()))
		_exit(call_ioctl(a, HFI1_IOCTL_GET_VERS, &result) != -EACCES);
	CHECK(waitpid(child, &child, 0) > 0 && !child && !result);

	result = dup(fd_of(a));
	CHECK(!close(fd_of(a)));
	devices[0].fd = result;
	CHECK(!call_ioctl(a, HFI1_IOCTL_CREDIT_UPD, NULL) && a->status->dev);
	CHECK(!close(fd_of(a)));
	AWAIT(!a->status->dev);
}

static void check_poll(void)
{
	struct hfi1_pkt_header header;
	struct arrival arrival;

	open_both();
	header = header_to(a, b, 8);
	CHECK(poll_once(b, 1) == 0);
	endpoint_send(a, &header, "payload", 8);
	CHECK(poll_once(b, -1) == POLLIN && poll_once(b, 0) == POLLIN);
	CHECK(endpoint_receive(b, &arrival) && !strcmp((const char *)arrival.payload, "payload"));
	CHECK(poll_once(b, 0) == 0);

	CHECK(!call_ioctl(b, HFI1_IOCTL_POLL_TYPE, &(int){ HFI1_POLL_TYPE_URGENT }));
	send_and_receive(&header);
	CHECK(poll_once(b, 1) == 0);
	header.kdeth.ver_tid_offset |= KDETH_INTERRUPT;
	endpoint_send(a, &header, "payload", 8);
	CHECK(poll_once(b, -1) == POLLIN && poll_once(b, 0) == 0);
}

/* Small enough to be staged, and then too large. */
static void check_sdma(void)
{
	size_t size = 512 * PAGE;
	uint8_t *from = new_pages(size), *to = new_pages(size);
	struct arrival arrival;
	struct sdma sdma;
	uint32_t tids[2];

	open_both();
	CHECK(endpoint_register(b, to, size, tids) == 1);
	for (size_t length = size / 16; length <= size; length *= 16) {
		fill_pattern(from, length, length);
		b->registers[ur_rcvtidflowtable] = FLOW_VALID | FLOW_SUPPRESS;
		sdma_prepare(&sdma, a, b, from, length, 8192);
		sdma_aim(&sdma, tids, 1, 0, 0, 0, length / 8192);
		CHECK(sdma_submit(a, &sdma) == 1);
		AWAIT(a->completions[0].status == COMPLETE);
		CHECK(endpoint_receive(b, &arrival) && !arrival.errors &&
		      !memcmp(from, to, length));
	}

	sdma_prepare(&sdma, a, b, from, AREA, 8192);
	CHECK(!mprotect(from + PAGE, PAGE, PROT_NONE) && sdma_submit(a, &sdma) == -EFAULT);
	CHECK(!munmap(from + PAGE, PAGE) && sdma_submit(a, &sdma) == -EFAULT);
	CHECK(a->completions[0].status == ERROR && a->completions[0].errcode == EFAULT);
	CHECK(call_writev(a, (void *)(from + PAGE), 2) == -EFAULT);
	sdma.vectors[0].iov_base = from + PAGE;
	CHECK(sdma_submit(a, &sdma) == -EFAULT);
	CHECK(!endpoint_receive(b, &arrival));

	CHECK(!mprotect(to + 3 * PAGE, PAGE, PROT_READ));
	CHECK(endpoint_register(b, to, AREA, tids) == 2 && pages_of_tid(tids[1]) == 1);
	CHECK(endpoint_register(b, to + 3 * PAGE, PAGE, tids) == -EFAULT);
	CHECK(endpoint_register(b, from + PAGE, PAGE, tids) == -EFAULT);
}

static uint32_t register_pages(void *start)
{
	uint32_t tid;

	CHECK(endpoint_register(b, start, 4 * PAGE, &tid) == 1);
	return tid;
}

/* Past the shim, as libc's own calls go. */
static int unmap_unseen(void *address, size_t size)
{
	__typeof__(&munmap) own = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "munmap");

	return own(address, size);
}

/* The event bit must be up by the time that the unmapping call returns. */
static void report(const char *how, uint32_t tid)
{
	struct hfi1_pkt_header header = header_to(a, b, 8);
	uint32_t invalid[4];

	if (*b->events & HFI1_EVENT_TID_MMU_NOTIFY) {
		header_aim(&header, tid, 0, 0, 0);
		CHECK(send_and_receive(&header).errors == ERROR_TID);
		CHECK(endpoint_invalid(b, invalid) == 1 && invalid[0] == tid && !*b->events);
		puts(how);
	}
	CHECK(endpoint_free(b, &tid, 1) == 1);
}

static void list_noticed_unmappings(void)
{
	uint8_t *area = new_pages(AREA), *block;
	int file = open("/proc/self/exe", O_RDONLY);
	uint32_t tid, other;

	open_both();
	/* Freeing an entry does not end the watch over another that overlaps it. */
	CHECK(endpoint_register(a, area, AREA, &other) == 1);
	tid = register_pages(area);
	CHECK(endpoint_free(a, &other, 1) == 1);
	CHECK(!unmap_unseen(area + PAGE, PAGE));
	report("syscall", tid);

	tid = register_pages(area + 4 * PAGE);
	CHECK(!munmap(area + 8 * PAGE, PAGE) && !madvise(area + 4 * PAGE, PAGE, MADV_WILLNEED));
	CHECK(!*b->events && !munmap(area + 7 * PAGE, PAGE));
	report("munmap", tid);

	tid = register_pages(area + 12 * PAGE);
	CHECK(!madvise(area + 12 * PAGE, PAGE, MADV_DONTNEED));
	report("madvise", tid);

	tid = register_pages(area + 20 * PAGE);
	CHECK(mremap(area + 16 * PAGE, 16 * PAGE, AREA * 64, MREMAP_MAYMOVE) != MAP_FAILED);
	report("mremap", tid);

	mallopt(M_MMAP_THRESHOLD, PAGE);
	CHECK((block = aligned_alloc(PAGE, AREA * 4)));
	tid = register_pages(block);
	free(block);
	report("free", tid);

	area = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
	tid = register_pages(area);
	CHECK(!munmap(area, 4 * PAGE));
	report("file", tid);

	file = memfd_create("pages", 0);
	CHECK(!ftruncate(file, 8 * PAGE));
	area = mmap(NULL, 8 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	tid = register_pages(area);
	CHECK(!ftruncate(file, 4 * PAGE) && !*b->events);
	CHECK(!fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, PAGE));
	report("punch", tid);

	tid = register_pages(area);
	CHECK(!ftruncate(file, 0));
	report("truncate", tid);

	/* The pages stay, so the entry does. */
	area = memset(new_pages(4 * PAGE), 1, 4 * PAGE);
	tid = register_pages(area);
	CHECK(!madvise(area, 4 * PAGE, MADV_FREE) && !madvise(area, 4 * PAGE, MADV_PAGEOUT) &&
	      *area);
	report("lazy-free", tid);
}

static void check_protect(void)
{
	uint8_t *area = new_pages(AREA);
	struct hfi1_pkt_header header;

	open_both();
	header = header_to(a, b, 8);
	header_aim(&header, register_pages(area), 0, 0, 0);
	CHECK(!mprotect(area, AREA, PROT_NONE) && !send_and_receive(&header).errors);
	CHECK(!mprotect(area, AREA, PROT_READ) && !strcmp((char *)area, "payload"));
}

static void check_memlock(void)
{
	uint8_t *area = new_pages(AREA);
	uint32_t tid, other;

	CHECK(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 4 * PAGE, 4 * PAGE }));
	open_both();
	tid = register_pages(area);
	puts(endpoint_register(a, area, PAGE, &other) == -ENOMEM ? "refused" : "registered");
	CHECK(endpoint_free(b, &tid, 1) == 1);
	register_pages(area);
}

static void watch_ourselves(void *start)
{
	int fd = syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	struct uffdio_register request = { { (uintptr_t)start, AREA }, UFFDIO_REGISTER_MODE_WP };

	CHECK(fd >= 0 && !ioctl(fd, UFFDIO_API, &(struct uffdio_api){ UFFD_API }));
	CHECK(!ioctl(fd, UFFDIO_REGISTER, &request));
}

static void check_own_userfaultfd(bool first)
{
	uint8_t *area = new_pages(AREA);
	struct hfi1_pkt_header header;
	uint32_t tid;

	open_both();
	if (first)
		watch_ourselves(area);
	tid = register_pages(area);
	if (!first)
		watch_ourselves(area);
	header = header_to(a, b, 8);
	header_aim(&header, tid, 0, 0, 0);
	CHECK(!send_and_receive(&header).errors && !strcmp((char *)area, "payload"));
	CHECK(!munmap(area, AREA));
	report("munmap", tid);
}

static void watch_first(void)
{
	check_own_userfaultfd(true);
}

static void watch_later(void)
{
	check_own_userfaultfd(false);
}

/* The context moves to ever new descriptors, and the last of them is never used. */
static void wander(void)
{
	uint8_t *area = new_pages(AREA);
	uint32_t tid;

	open_both();
	tid = register_pages(area);
	for (int fd = 200; fd < 600; fd++) {
		CHECK(!call_ioctl(b, HFI1_IOCTL_CREDIT_UPD, NULL));
		CHECK(dup2(fd_of(b), fd) == fd && !close(fd_of(b)));
		devices[1].fd = fd;
	}
	CHECK(!munmap(area, AREA));
	report("munmap", tid);
}

static void check_exec(void)
{
	struct hfi1_pkt_header header;
	uint32_t tid;

	open_both();
	tid = register_pages(map_common_place(AREA));
	header = header_to(a, b, 8);
	header_aim(&header, tid, 0, 0, 0);
	CHECK(dup2(fd_of(b), INHERITED_FD) > 0 && leave_child_and_exec("after-exec"));
	send_and_receive(&header);
	exit(0);
}

static void check_after_exec(void)
{
	uint8_t *area = map_common_place(AREA);
	uint32_t tid;

	CHECK(area != MAP_FAILED && child_succeeds() && is_zero(area, AREA));
	CHECK(ioctl(INHERITED_FD, HFI1_IOCTL_GET_VERS, area) && errno == EACCES);

	open_both();
	tid = register_pages(area);
	CHECK(!unmap_unseen(area, AREA));
	report("syscall", tid);
}

static void stop_in_packet(void)
{
	uint8_t payload[1000];
	struct hfi1_pkt_header header;
	struct arrival arrival;

	open_both();
	header = header_to(a, b, sizeof(payload));
	fill_pattern(payload, sizeof(payload), 0);
	endpoint_write(a, &header, payload, sizeof(payload), 0, 50);
	raise(SIGSTOP);
	CHECK(!*a->credits && !endpoint_receive(b, &arrival));
	endpoint_finish(a, &header, payload, sizeof(payload), 50);
	AWAIT(endpoint_receive(b, &arrival));
	CHECK(!memcmp(arrival.payload, payload, sizeof(payload)));
}

/* For the soak, which spoils its memory meanwhile: so it checks nothing. */
static void keep_busy(void)
{
	uint8_t *from = new_pages(AREA), *to = new_pages(AREA);
	struct hfi1_pkt_header header;
	struct arrival arrival;
	struct sdma sdma;
	uint32_t tid;

	open_device(&devices[0], 0);
	CHECK(!endpoint_open(a, NULL) && endpoint_register(a, to, AREA, &tid) == 1);
	header = header_to(a, a, 200);
	for (unsigned int i = 0;; i++) {
		endpoint_send(a, &header, from, 200);
		sdma_prepare(&sdma, a, a, from, AREA / 4, 8192);
		if (i % 2)
			sdma_aim(&sdma, &tid, 1, 0, 0, 0, AREA / 4 / 8192);
		sdma_submit(a, &sdma);
		while (endpoint_receive(a, &arrival))
			continue;
		if (i == 4)
			puts("busy");
	}
}

static void sleep_until_orphaned(void)
{
	open_device(&devices[0], 0);
	CHECK(!endpoint_open(a, NULL));
	puts("waiting");
	CHECK(poll_once(a, -1) == POLLERR);
}

/* A blocked libpsm2 yields, and reads the status page. */
static void poll_once_orphaned(void)
{
	open_device(&devices[0], 0);
	CHECK(!endpoint_open(a, NULL) && !sched_yield() && a->status->dev);
	puts("waiting");
	CHECK(poll_once(a, -1) == POLLERR);
	usleep(200000);
	CHECK(!sched_yield() && !a->status->dev);
}

/* Takes every context of hfi1_0, registers three pages, and reports events until it is killed. */
static void hold_all(void)
{
	unsigned long events;
	uint32_t tids[2];
	int count = 1;

	open_device(&devices[0], 0);
	CHECK(!endpoint_open(a, NULL) &&
	      endpoint_register(a, new_pages(AREA), 3 * PAGE, tids) == 2);
	while (open_device(&devices[1], 0), !endpoint_open(b, NULL))
		count++;
	printf("%d contexts, then %s\n", count, strerrorname_np(errno));
	for (;;) {
		AWAIT((events = *a->events));
		printf("events %#lx port %#llx\n", events, a->status->port);
		CHECK(!call_ioctl(a, HFI1_IOCTL_ACK_EVENT, &events));
	}
}

static const struct {
	const char *name;
	void (*run)(void);
} scenarios[] = {
	{ "device", check_device },
	{ "poll", check_poll },
	{ "sdma", check_sdma },
	{ "protect", check_protect },
	{ "memlock", check_memlock },
	{ "unmap", list_noticed_unmappings },
	{ "watch-first", watch_first },
	{ "watch-later", watch_later },
	{ "wander", wander },
	{ "exec", check_exec },
	{ "after-exec", check_after_exec },
	{ "stop-in-packet", stop_in_packet },
	{ "orphan-sleeps", sleep_until_orphaned },
	{ "orphan-polls", poll_once_orphaned },
	{ "busy", keep_busy },
	{ "hold-all", hold_all },
};

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(scenarios); i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			scenarios[i].run();
			puts("ok");
			return 0;
		}
	}
	errx(2, "usage: hfi1raw SCENARIO");
}
