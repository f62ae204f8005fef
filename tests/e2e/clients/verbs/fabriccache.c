// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Says whether libfabric's registration cache keeps a key, after each thing done to a block. */
#include <malloc.h>

#include "tests/e2e/clients/verbs/endpoint.h"

/* These define container_of() unless we have. */
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>

#define SIZE (1 << 20)

static struct fid_domain *domain;

static void open_domain(void)
{
	struct fi_info *hints = fi_allocinfo(), *info;
	struct fid_fabric *fabric;

	hints->fabric_attr->prov_name = strdup("verbs");
	hints->ep_attr->type = FI_EP_MSG;
	hints->mode = FI_CONTEXT | FI_RX_CQ_DATA;
	hints->domain_attr->mr_mode =
		FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	CHECK(!fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints, &info));
	CHECK(!fi_fabric(info->fabric_attr, &fabric, NULL));
	CHECK(!fi_domain(fabric, info, &domain, NULL));
}

static void look(const char *after, const void *block)
{
	static uint64_t last;
	struct fid_mr *mr;

	CHECK(!fi_mr_reg(domain, block, SIZE, FI_REMOTE_WRITE, 0, 0, 0, &mr, NULL));
	printf("%s %s\n", after, fi_mr_key(mr) == last ? "kept" : "new");
	last = fi_mr_key(mr);
	CHECK(!fi_close(&mr->fid));
}

static void *allocate_at(uintptr_t place)
{
	void *block = malloc(SIZE);

	CHECK((uintptr_t)block == place);
	return block;
}

int main(void)
{
	mallopt(M_MMAP_THRESHOLD, SIZE);
	open_domain();

	void *block = malloc(SIZE), *moved;
	uintptr_t place = (uintptr_t)block;

	look("malloc", block);
	look("nothing", block);
	free(block);
	block = allocate_at(place);
	look("free", block);
	moved = realloc(block, 256 * SIZE);
	block = allocate_at(place);
	look("realloc", block);
	free(moved);
	free(block);
	return 0;
}
