/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The server's side of vfio-user (QEMU's docs/interop/vfio-user.rst), for one PCI function. It
 * knows no socket. The client is not trusted.
 */
#pragma once

#include "emu/dev/vfio/dma.h"
#include "hfi/pci/pci.h"

#define VFIO_MESSAGE_MAX 8192
#define VFIO_FDS_MAX 16

/* Its owner sets the hooks, and zeroes the rest. */
struct vfio_server {
	/* False if the reply could not be sent whole. */
	bool (*send)(struct vfio_server *server, const void *bytes, size_t size);
	/* Something that the user should know of. */
	void (*complain)(struct vfio_server *server, const char *problem);

	struct pci *pci; /* NULL once the adapter has been detached */
	struct pci_bus bus;
	struct dma dma;
	int vectors[PCI_VECTORS]; /* eventfds, or -1 */
	bool negotiated;

	uint8_t message[VFIO_MESSAGE_MAX]; /* as much as has come; then its reply */
	size_t length;
	int fds[VFIO_FDS_MAX]; /* that came with it */
	size_t fd_count;
};

/* Takes the adapter from its driver. */
void vfio_attach(struct vfio_server *server, struct hfi *hfi);

/*
 * Takes what one recvmsg() gave, and owns the descriptors. Linux ends a read after the bytes that
 * carry some, so they belong to the last byte's message. False means: hang up.
 */
bool vfio_receive(struct vfio_server *server, const uint8_t *bytes, size_t size, const int *fds,
		  size_t fd_count);

/* The client has gone. This resets the adapter, and readies the server for the next. */
void vfio_hang_up(struct vfio_server *server);
