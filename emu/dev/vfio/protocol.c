// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/dev/vfio/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/vfio.h>
#include <sys/eventfd.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "emu/dev/vfio/messages.h"

#define BODY_MAX (VFIO_MESSAGE_MAX - vfio_header_size)

/* These give the size of the reply's body, which they make in place, or a negative errno. */
static int negotiate(struct vfio_server *server, uint8_t *body, size_t size)
{
	if (vfio_version_major(body))
		return -ENOTSUP;
	server->negotiated = true;
	vfio_version_set_minor(body, 0);
	return vfio_version_size + 1 +
	       snprintf((char *)body + vfio_version_size, BODY_MAX - vfio_version_size,
			"{\"capabilities\":{\"max_msg_fds\":%d,\"max_data_xfer_size\":%d,"
			"\"write_multiple\":true}}",
			VFIO_FDS_MAX, PCI_CONFIG_SIZE);
}

/* ROMs and other devices' BARs come read-only or without a descriptor. No driver names those. */
static int map_memory(struct vfio_server *server, uint8_t *body, size_t size)
{
	int error;

	if (!server->fd_count || !(vfio_map_flags(body) & VFIO_DMA_MAP_FLAG_WRITE))
		return 0;
	error = dma_add(&server->dma, vfio_map_address(body), vfio_map_bytes(body), server->fds[0],
			vfio_map_offset(body));
	if (error == -EPERM)
		server->complain(server, "its memory could shrink: use memory-backend-memfd, "
					 "with share=on and without seal=off or hugetlb=on");
	return error;
}

static int unmap_memory(struct vfio_server *server, uint8_t *body, size_t size)
{
	uint64_t address = vfio_unmap_address(body), bytes = vfio_unmap_bytes(body);

	pci_finish_dma(server->pci);
	if (vfio_unmap_flags(body) & VFIO_DMA_UNMAP_FLAG_ALL)
		dma_remove(&server->dma, 0, UINT64_MAX);
	else if (bytes && bytes - 1 <= UINT64_MAX - address)
		dma_remove(&server->dma, address, address + (bytes - 1));
	else
		return -EINVAL;
	return vfio_unmap_size;
}

static int describe_device(struct vfio_server *server, uint8_t *body, size_t size)
{
	vfio_device_set_room(body, vfio_device_size);
	vfio_device_set_flags(body, VFIO_DEVICE_FLAGS_PCI | VFIO_DEVICE_FLAGS_RESET);
	vfio_device_set_regions(body, VFIO_PCI_NUM_REGIONS);
	vfio_device_set_interrupts(body, VFIO_PCI_NUM_IRQS);
	return vfio_device_size;
}

static const struct region {
	uint64_t size;
	bool (*read)(struct pci *pci, uint64_t offset, size_t size, void *to);
	bool (*write)(struct pci *pci, uint64_t offset, size_t size, const void *from);
} regions[VFIO_PCI_NUM_REGIONS] = {
	[VFIO_PCI_BAR0_REGION_INDEX] = { PCI_BAR_SIZE, pci_read, pci_write },
	[VFIO_PCI_CONFIG_REGION_INDEX] = { PCI_CONFIG_SIZE, pci_read_config, pci_write_config },
};

/* Nothing may be mapped: QEMU would then wait for the reply to every write. */
static int describe_region(struct vfio_server *server, uint8_t *body, size_t size)
{
	uint32_t index = vfio_region_index(body);

	if (index >= ARRAY_SIZE(regions))
		return -EINVAL;
	memset(body, 0, vfio_region_size);
	vfio_region_set_room(body, vfio_region_size);
	vfio_region_set_index(body, index);
	vfio_region_set_bytes(body, regions[index].size);
	if (regions[index].size)
		vfio_region_set_flags(body,
				      VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE);
	return vfio_region_size;
}

/* QEMU warns of a device without the error interrupt, which we never send. */
static int describe_interrupt(struct vfio_server *server, uint8_t *body, size_t size)
{
	static const uint32_t counts[VFIO_PCI_NUM_IRQS] = {
		[VFIO_PCI_MSIX_IRQ_INDEX] = PCI_VECTORS,
		[VFIO_PCI_ERR_IRQ_INDEX] = 1,
	};
	uint32_t index = vfio_irq_index(body);

	if (index >= ARRAY_SIZE(counts))
		return -EINVAL;
	vfio_irq_set_room(body, vfio_irq_size);
	vfio_irq_set_flags(body, VFIO_IRQ_INFO_EVENTFD);
	vfio_irq_set_count(body, counts[index]);
	return vfio_irq_size;
}

static void set_vector(struct vfio_server *server, unsigned int vector, int fd)
{
	if (server->vectors[vector] >= 0)
		close(server->vectors[vector]);
	server->vectors[vector] = fd;
}

/* Writing to it must never make the daemon wait. */
static bool is_eventfd(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == ANON_INODE_FS_MAGIC &&
	       !fcntl(fd, F_SETFL, O_NONBLOCK);
}

static int set_interrupts(struct vfio_server *server, uint8_t *body, size_t size)
{
	uint32_t first = vfio_irqs_first(body), count = vfio_irqs_count(body) ?: PCI_VECTORS;

	if (vfio_irqs_index(body) != VFIO_PCI_MSIX_IRQ_INDEX ||
	    !(vfio_irqs_flags(body) & VFIO_IRQ_SET_ACTION_TRIGGER))
		return 0;
	if (first >= PCI_VECTORS || count > PCI_VECTORS - first || server->fd_count > count)
		return -EINVAL;
	for (size_t i = 0; i < server->fd_count; i++)
		if (!is_eventfd(server->fds[i]))
			return -EBADF;
	for (uint32_t i = 0; i < count; i++)
		set_vector(server, first + i, i < server->fd_count ? server->fds[i] : -1);
	server->fd_count = 0;
	pci_resend_interrupts(server->pci);
	return 0;
}

/* NULL unless the access has room for its data, and names a region that exists. */
static const struct region *region_of(const uint8_t *access, size_t room)
{
	uint32_t index = vfio_access_region(access);

	return index < ARRAY_SIZE(regions) && regions[index].size &&
			       vfio_access_count(access) <= room - vfio_access_size ?
		       &regions[index] :
		       NULL;
}

static int read_region(struct vfio_server *server, uint8_t *body, size_t size)
{
	const struct region *region = region_of(body, BODY_MAX);

	if (!region || !region->read(server->pci, vfio_access_offset(body), vfio_access_count(body),
				     body + vfio_access_size))
		return -EINVAL;
	return vfio_access_size + vfio_access_count(body);
}

static int write_region(struct vfio_server *server, uint8_t *body, size_t size)
{
	const struct region *region = region_of(body, size);

	if (!region || !region->write(server->pci, vfio_access_offset(body),
				      vfio_access_count(body), body + vfio_access_size))
		return -EINVAL;
	return vfio_access_size;
}

/* A count, and then that many accesses with eight bytes each. A bad one does not stop the rest. */
static int write_many(struct vfio_server *server, uint8_t *body, size_t size)
{
	const size_t each = vfio_access_size + 8;
	int result = vfio_many_size;

	if (vfio_many_count(body) > (size - vfio_many_size) / each)
		return -EINVAL;
	for (size_t i = 0; i < vfio_many_count(body); i++)
		if (write_region(server, body + vfio_many_size + i * each, each) < 0)
			result = -EINVAL;
	return result;
}

static int reset(struct vfio_server *server, uint8_t *body, size_t size)
{
	pci_reset(server->pci);
	return 0;
}

static const struct command {
	int (*answer)(struct vfio_server *server, uint8_t *body, size_t size);
	size_t least; /* bytes of body */
} commands[] = {
	[VFIO_VERSION] = { negotiate, vfio_version_size },
	[VFIO_DMA_MAP] = { map_memory, vfio_map_size },
	[VFIO_DMA_UNMAP] = { unmap_memory, vfio_unmap_size },
	[VFIO_GET_INFO] = { describe_device, vfio_device_size },
	[VFIO_GET_REGION_INFO] = { describe_region, vfio_region_size },
	[VFIO_GET_IRQ_INFO] = { describe_interrupt, vfio_irq_size },
	[VFIO_SET_IRQS] = { set_interrupts, vfio_irqs_size },
	[VFIO_REGION_READ] = { read_region, vfio_access_size },
	[VFIO_REGION_WRITE] = { write_region, vfio_access_size },
	[VFIO_RESET] = { reset },
	[VFIO_REGION_WRITE_MULTI] = { write_many, vfio_many_size },
};

static int answer(struct vfio_server *server)
{
	unsigned int number = vfio_header_command(server->message);
	size_t size = server->length - vfio_header_size;

	if (number >= ARRAY_SIZE(commands) || !commands[number].answer)
		return -ENOTSUP;
	if (size < commands[number].least || server->negotiated == (number == VFIO_VERSION))
		return -EINVAL;
	return commands[number].answer(server, server->message + vfio_header_size, size);
}

static void close_fds(struct vfio_server *server)
{
	while (server->fd_count)
		close(server->fds[--server->fd_count]);
}

static bool serve(struct vfio_server *server)
{
	uint8_t *header = server->message;
	int result = answer(server);

	close_fds(server);
	server->length = 0;
	if (vfio_header_flags(header) & VFIO_NO_REPLY)
		return true;
	vfio_header_set_flags(header, VFIO_REPLY | (result < 0 ? VFIO_ERROR : 0));
	vfio_header_set_error(header, MAX(-result, 0));
	vfio_header_set_bytes(header, vfio_header_size + MAX(result, 0));
	return server->send(server, header, vfio_header_bytes(header));
}

static void keep_fds(struct vfio_server *server, const int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (server->fd_count < VFIO_FDS_MAX)
			server->fds[server->fd_count++] = fds[i];
		else
			close(fds[i]);
	}
}

/* The length that the message has to reach next: its header's, and then its own. */
static size_t goal(const struct vfio_server *server)
{
	return server->length < vfio_header_size ? vfio_header_size :
						   vfio_header_bytes(server->message);
}

bool vfio_receive(struct vfio_server *server, const uint8_t *bytes, size_t size, const int *fds,
		  size_t fd_count)
{
	bool sound = server->pci;

	while (sound && size) {
		size_t taken = MIN(size, goal(server) - server->length);

		memcpy(server->message + server->length, bytes, taken);
		server->length += taken;
		bytes += taken;
		size -= taken;
		if (!size) {
			keep_fds(server, fds, fd_count);
			fd_count = 0;
		}
		sound = goal(server) >= vfio_header_size && goal(server) <= VFIO_MESSAGE_MAX;
		if (!sound)
			server->complain(server, "its VM sent a message of an impossible size");
		else if (server->length == goal(server))
			sound = serve(server);
	}
	keep_fds(server, fds, fd_count);
	return sound;
}

void vfio_hang_up(struct vfio_server *server)
{
	if (server->pci)
		pci_reset(server->pci);
	close_fds(server);
	dma_remove(&server->dma, 0, UINT64_MAX);
	for (unsigned int vector = 0; vector < PCI_VECTORS; vector++)
		set_vector(server, vector, -1);
	server->length = 0;
	server->negotiated = false;
}

static void *find_memory(struct pci_bus *bus, uint64_t address, size_t length)
{
	return dma_find(&container_of(bus, struct vfio_server, bus)->dma, address, length);
}

static bool interrupt(struct pci_bus *bus, unsigned int vector)
{
	int fd = container_of(bus, struct vfio_server, bus)->vectors[vector];

	return fd >= 0 && !eventfd_write(fd, 1);
}

static void unplugged(struct pci_bus *bus)
{
	container_of(bus, struct vfio_server, bus)->pci = NULL;
}

void vfio_attach(struct vfio_server *server, struct hfi *hfi)
{
	memset(server->vectors, -1, sizeof(server->vectors));
	server->bus = (struct pci_bus){ find_memory, interrupt, unplugged };
	server->pci = pci_attach(hfi, &server->bus);
}
