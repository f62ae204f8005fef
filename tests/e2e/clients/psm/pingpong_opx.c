// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Preloaded into fi_pingpong, which asks two things of OPX that it refuses on any hardware: an
 * event queue, never used for an RDM endpoint, and a look-up by the peer's address.
 */
#include <dlfcn.h>
#include <rdma/fabric.h>

static int open_none(struct fid_fabric *fabric, struct fi_eq_attr *attributes,
		     struct fid_eq **queue, void *context)
{
	*queue = NULL;
	return 0;
}

int fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context)
{
	__typeof__(&fi_fabric) next = dlsym(RTLD_NEXT, "fi_fabric");
	int error = next(attributes, fabric, context);

	if (!error)
		(*fabric)->ops->eq_open = open_none;
	return error;
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
	       const struct fi_info *hints, struct fi_info **info)
{
	__typeof__(&fi_getinfo) next = dlsym(RTLD_NEXT, "fi_getinfo");
	struct fi_info without_peer = *hints;

	without_peer.dest_addr = NULL;
	without_peer.dest_addrlen = 0;
	return next(version, node, service, flags, &without_peer, info);
}
