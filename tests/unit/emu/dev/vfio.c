// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The vfio-user server against clients that QEMU would never be, and the syntax of --guest. */
#include <errno.h>
#include <fcntl.h>
#include <linux/vfio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "emu/common/guest.h"
#include "emu/dev/vfio/messages.h"
#include "emu/dev/vfio/protocol.h"
#include "hfi/pci/registers.h"
#include "tests/unit/rig.h"

#define MEMORY_SIZE 0x10000

static struct rig *rig;
static struct vfio_server server;
static uint8_t reply[VFIO_MESSAGE_MAX];
static unsigned int replies;
static const char *complaint;

static bool keep_reply(struct vfio_server *from, const void *bytes, size_t size)
{
	memcpy(reply, bytes, size);
	replies++;
	return true;
}

static void keep_complaint(struct vfio_server *from, const char *problem)
{
	complaint = problem;
}

static size_t frame(uint8_t *message, enum vfio_command command, const void *body, size_t size)
{
	memset(message, 0, vfio_header_size);
	vfio_header_set_command(message, command);
	vfio_header_set_bytes(message, vfio_header_size + size);
	memcpy(message + vfio_header_size, body, size);
	return vfio_header_size + size;
}

/* Gives the reply's errno. */
static int call(enum vfio_command command, const void *body, size_t size, int fd)
{
	uint8_t message[256];
	unsigned int before = replies;

	ck_assert(
		vfio_receive(&server, message, frame(message, command, body, size), &fd, fd >= 0));
	ck_assert_uint_eq(replies, before + 1);
	return vfio_header_error(reply);
}

#define WORDS64(...) (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ })
#define WORDS32(...) (uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ })
#define MAP(offset, address, size) WORDS64(UINT64_C(3) << 32, offset, address, size)
#define BAR(offset, count) offset, (uint64_t)(count) << 32

static void set_up(void)
{
	rig = rig_new("pair", 1);
	server = (struct vfio_server){ keep_reply, keep_complaint };
	complaint = "";
	vfio_attach(&server, hfi_of(rig_node(rig, "host0")));
	ck_assert_int_eq(call(VFIO_RESET, "", 0, -1), EINVAL);
	ck_assert_int_eq(call(VFIO_VERSION, WORDS32(1), -1), ENOTSUP);
	ck_assert_int_eq(call(VFIO_VERSION, WORDS32(0), -1), 0);
}

static void tear_down(void)
{
	vfio_hang_up(&server);
	rig_free(rig);
}

static int memory(bool sealed)
{
	int fd = memfd_create("guest", MFD_ALLOW_SEALING);

	ck_assert(!ftruncate(fd, MEMORY_SIZE) &&
		  (!sealed || !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK)));
	return fd;
}

TEST(memory_that_could_shrink_or_is_not_there_is_refused)
{
	set_up();
	ck_assert_int_eq(call(VFIO_DMA_MAP, MAP(0, 0, MEMORY_SIZE), memory(false)), EPERM);
	ck_assert_ptr_nonnull(strstr(complaint, "memory-backend-memfd"));
	ck_assert_int_eq(call(VFIO_DMA_MAP, MAP(4096, 0, MEMORY_SIZE), memory(true)), EINVAL);
	ck_assert_int_eq(call(VFIO_DMA_MAP, MAP(0, -UINT64_C(4096), 8192), memory(true)), EINVAL);
	ck_assert_ptr_null(dma_find(&server.dma, 0, 1));
	tear_down();
}

TEST(dma_stays_inside_its_window_and_ends_with_it)
{
	set_up();
	ck_assert_int_eq(call(VFIO_DMA_MAP, MAP(0, 0x4000, 0x2000), memory(true)), 0);
	ck_assert_int_eq(call(VFIO_DMA_MAP, MAP(0, 0x5000, 0x2000), memory(true)), EEXIST);
	ck_assert_ptr_nonnull(dma_find(&server.dma, 0x5ff8, 8));
	ck_assert_ptr_null(dma_find(&server.dma, 0x5ff8, 9));
	ck_assert_ptr_null(dma_find(&server.dma, 0x3fff, 2));
	ck_assert_ptr_null(dma_find(&server.dma, 0x5000, SIZE_MAX));
	ck_assert_int_eq(call(VFIO_DMA_UNMAP, WORDS64(0, 0x4000, 0x2000), -1), 0);
	ck_assert_ptr_null(dma_find(&server.dma, 0x4000, 1));
	for (uint64_t i = 0; i <= DMA_WINDOWS; i++)
		ck_assert_int_eq(call(VFIO_DMA_MAP, MAP(0, i * 4096, 4096), memory(true)),
				 i < DMA_WINDOWS ? 0 : ENOSPC);
	tear_down();
}

TEST(an_interrupt_that_was_due_is_sent_when_its_eventfd_comes_and_a_pipe_is_refused)
{
	int event = eventfd(0, 0), ends[2];
	const uint32_t trigger = VFIO_IRQ_SET_DATA_EVENTFD | VFIO_IRQ_SET_ACTION_TRIGGER;
	eventfd_t count;

	set_up();
	ck_assert_int_eq(call(VFIO_REGION_WRITE_MULTI,
			      WORDS64(2, BAR(R_CCE_INT_MASK, 8), 1, BAR(R_CCE_INT_FORCE, 8), 1),
			      -1),
			 0);
	ck_assert(!pipe(ends) && !close(ends[0]));
	ck_assert_int_eq(call(VFIO_SET_IRQS, WORDS32(20, trigger, 2, 0, 1), ends[1]), EBADF);
	ck_assert_int_eq(call(VFIO_SET_IRQS, WORDS32(20, trigger, 2, 255, 2), dup(event)), EINVAL);
	ck_assert_int_eq(call(VFIO_SET_IRQS, WORDS32(20, trigger, 2, 0, 1), dup(event)), 0);
	ck_assert(!eventfd_read(event, &count) && count == 1);
	close(event);
	tear_down();
}

TEST(accesses_that_do_not_fit_get_an_error)
{
	set_up();
	ck_assert_int_eq(call(VFIO_REGION_READ, WORDS64(BAR(R_RCV_CONTEXTS, 8)), -1), 0);
	ck_assert_uint_eq(reply[vfio_header_size + vfio_access_size], 160);
	ck_assert_int_eq(call(VFIO_REGION_READ, WORDS64(BAR(0, 1 << 20)), -1), EINVAL);
	ck_assert_int_eq(call(VFIO_REGION_READ, WORDS64(0, BIT(35) | 1), -1), EINVAL);
	ck_assert_int_eq(call(VFIO_REGION_READ, WORDS64(0), -1), EINVAL);
	ck_assert_int_eq(call(VFIO_REGION_WRITE, WORDS64(BAR(0x20, 8)), -1), EINVAL);
	ck_assert_int_eq(call(VFIO_REGION_WRITE_MULTI, WORDS64(2, BAR(0x20, 8), 1), -1), EINVAL);
	ck_assert_int_eq(call(12, "", 0, -1), ENOTSUP);
	tear_down();
}

TEST(a_descriptor_stays_with_its_message_however_the_stream_is_cut)
{
	uint8_t stream[256];
	size_t first = frame(stream, VFIO_REGION_READ, WORDS64(BAR(0, 8)));
	size_t second = first + frame(stream + first, VFIO_DMA_MAP, MAP(0, 0, 4096));
	size_t all = second + frame(stream + second, VFIO_REGION_READ, WORDS64(BAR(0, 8)));

	set_up();
	for (size_t cut = first + 1; cut <= second; cut++) {
		ck_assert(vfio_receive(&server, stream, cut, &(int){ memory(true) }, 1));
		ck_assert(vfio_receive(&server, stream + cut, all - cut, NULL, 0));
		ck_assert_uint_eq(server.dma.count, 1);
		dma_remove(&server.dma, 0, UINT64_MAX);
	}
	tear_down();
}

LOOP_TEST(a_message_of_an_impossible_size_ends_the_connection, 2)
{
	uint8_t header[vfio_header_size] = { 0 };

	set_up();
	vfio_header_set_bytes(header, _i ? VFIO_MESSAGE_MAX + 1 : vfio_header_size - 1);
	ck_assert(!vfio_receive(&server, header, sizeof(header), NULL, 0));
	vfio_hang_up(&server);
	ck_assert_int_eq(call(VFIO_VERSION, WORDS32(0), -1), 0);
	tear_down();
}

TEST(a_modules_parameters_keep_their_commas)
{
	struct guest_spec spec;
	char *error = NULL;

	ck_assert(guest_spec_parse("host1,params=krcvqs=2,2 num_vls=2,boot=no,module=a.ko", &spec,
				   &error));
	ck_assert_str_eq(spec.host, "host1");
	ck_assert_str_eq(spec.params, "krcvqs=2,2 num_vls=2");
	ck_assert_str_eq(spec.module, "a.ko");
	ck_assert(!spec.boot && !spec.kernel);
	guest_spec_free(&spec);
}

static const char *const wrong_options[][2] = {
	{ "", "starts with a host" },
	{ "boot=no", "starts with a host" },
	{ "host1,host2", "does not know 'host2'" },
	{ "host1,kernel=", "needs a value" },
	{ "host1,boot=maybe", "not boot=maybe" },
	{ "host1,module=a,module=b", "twice" },
};

LOOP_TEST(a_wrong_guest_option_is_explained, ARRAY_SIZE(wrong_options))
{
	struct guest_spec spec;
	char *error = NULL;

	ck_assert(!guest_spec_parse(wrong_options[_i][0], &spec, &error));
	ck_assert_msg(strstr(error, wrong_options[_i][1]), "%s", error);
	free(error);
}
