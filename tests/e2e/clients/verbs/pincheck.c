// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* pincheck NAME: checks that registered memory acts as if pinned. Prints "passed" or what failed. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/e2e/clients/verbs/endpoint.h"

#define PAGE 4096
#define SIZE (512 * 1024)
#define READ_WRITE (PROT_READ | PROT_WRITE)

static struct endpoint self;

static uint8_t *map_at(void *address, size_t size, int flags)
{
	uint8_t *pages = mmap(address, size, READ_WRITE, MAP_ANONYMOUS | flags, -1, 0);

	CHECK(pages != MAP_FAILED);
	return pages;
}

static struct ibv_mr *region_at(void *start, int fill)
{
	struct ibv_mr *mr = register_memory(&self, memset(start, fill, SIZE), SIZE);

	CHECK(mr);
	return mr;
}

static struct ibv_mr *new_region(int fill)
{
	return region_at(map_at(NULL, SIZE, MAP_PRIVATE), fill);
}

static bool is_all(const void *start, size_t size, uint8_t byte)
{
	return *(const uint8_t *)start == byte && !memcmp(start, (const char *)start + 1, size - 1);
}

/* On a QP of its own, between the ends of two regions. A send goes to `remote`. */
static bool transfer(enum ibv_wr_opcode opcode, struct ibv_mr *local, struct ibv_mr *remote,
		     uint32_t size)
{
	struct ibv_qp *qp = new_qp(&self, new_cq(&self, 4, NULL), NULL);
	struct ibv_sge here = { (uintptr_t)local->addr + SIZE - size, size, local->lkey };
	struct ibv_sge there = { (uintptr_t)remote->addr + SIZE - size, size, remote->lkey };
	struct ibv_send_wr send = { 0, NULL, &here, 1, opcode, IBV_SEND_SIGNALED }, *bad_send;
	struct ibv_recv_wr receive = { 0, NULL, &there, 1 }, *bad_receive;

	send.wr.rdma.remote_addr = there.addr;
	send.wr.rdma.rkey = remote->rkey;
	CHECK(!ibv_post_recv(qp, &receive, &bad_receive) && !ibv_post_send(qp, &send, &bad_send));
	return await_completion(qp->send_cq).status == IBV_WC_SUCCESS;
}

/* Small and large transfers take different ways. */
#define FOR_EACH_SIZE(size) for (uint32_t size = 8; size <= SIZE; size *= 256)

/* Other memory lies at the region's addresses now. */
static void expect_stale(struct ibv_mr *stale)
{
	struct ibv_mr *source = new_region('s'), *target = new_region(0);

	memset(stale->addr, 'n', SIZE);
	FOR_EACH_SIZE(size)
	{
		CHECK(transfer(IBV_WR_RDMA_WRITE, source, stale, size));
		CHECK(transfer(IBV_WR_SEND, source, stale, size));
		CHECK(transfer(IBV_WR_RDMA_READ, stale, source, size));
		CHECK(!transfer(IBV_WR_RDMA_WRITE, stale, target, size));
		CHECK(!transfer(IBV_WR_RDMA_READ, target, stale, size));
	}
	CHECK(is_all(stale->addr, SIZE, 'n') && is_all(target->addr, SIZE, 0));
	printf("key=0x%x start=%p length=%d\n", stale->lkey, stale->addr, SIZE);
}

static void expect_alive(struct ibv_mr *mr)
{
	struct ibv_mr *source = new_region('s'), *target = new_region(0);

	FOR_EACH_SIZE(size)
	{
		CHECK(transfer(IBV_WR_RDMA_WRITE, source, mr, size));
		CHECK(transfer(IBV_WR_RDMA_WRITE, mr, target, size));
		CHECK(is_all((char *)target->addr + SIZE - size, size, 's'));
	}
}

/* By the instruction itself, so that only the unmapping can have given the region away. */
static void map_unseen(void *address, size_t size)
{
	size_t lead = (uintptr_t)address % PAGE;
	long (*own)(long number, ...) = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "syscall");
	char *start = (char *)address - lead;

	CHECK(own(SYS_mmap, start, lead + size, READ_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == (long)start);
}

static void expect_unmapped(struct ibv_mr *mr)
{
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the address outlives the block on purpose */
	map_unseen(mr->addr, SIZE);
	expect_stale(mr);
}

static void check_munmap(void)
{
	struct ibv_mr *mr = new_region('o');

	CHECK(!munmap(mr->addr, SIZE));
	expect_unmapped(mr);
	expect_alive(region_at(mr->addr, 0));
}

static void check_dlclose(void)
{
	void *plugin = dlopen("libpin-plugin.so", RTLD_NOW);

	CHECK(plugin);

	struct ibv_mr *mr = region_at(dlsym(plugin, "plugin_buffer"), 'o');

	CHECK(!dlclose(plugin));
	expect_unmapped(mr);
}

static void check_syscall(void)
{
	struct ibv_mr *mr = new_region('o');

	CHECK(!syscall(SYS_munmap, mr->addr, SIZE));
	expect_unmapped(mr);
}

static void check_unseen(void)
{
	long (*own)(long number, ...) = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "syscall");
	struct ibv_mr *mr = new_region('o');

	CHECK(!own(SYS_munmap, mr->addr, SIZE));
	map_at(mr->addr, SIZE, MAP_PRIVATE | MAP_FIXED_NOREPLACE);
	expect_stale(mr);
}

static void check_fixed(void)
{
	struct ibv_mr *mr = new_region('o');

	map_at(mr->addr, SIZE, MAP_PRIVATE | MAP_FIXED);
	expect_stale(mr);
}

static void check_mremap(void)
{
	struct ibv_mr *moved = new_region('o'), *replaced = new_region('o');

	CHECK(mremap(moved->addr, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, replaced->addr) ==
	      replaced->addr);
	expect_unmapped(moved);
	expect_stale(replaced);
}

static void check_dontneed(void)
{
	struct ibv_mr *mr = new_region('o');

	CHECK(!madvise(mr->addr, SIZE, MADV_DONTNEED));
	expect_stale(mr);
}

static void check_shmdt(void)
{
	int id = shmget(IPC_PRIVATE, SIZE, 0600);
	void *segment = shmat(id, NULL, 0);
	struct ibv_mr *mr;

	CHECK(!shmctl(id, IPC_RMID, NULL));
	mr = region_at(segment, 'o');
	CHECK(!shmdt(segment));
	expect_unmapped(mr);
}

static void check_free(void)
{
	struct ibv_mr *mr;

	mallopt(M_MMAP_THRESHOLD, SIZE);
	mr = region_at(malloc(SIZE), 'o');
	free(mr->addr);
	expect_unmapped(mr);
}

static void check_realloc(void)
{
	struct ibv_mr *mr;
	void *moved;

	mallopt(M_MMAP_THRESHOLD, SIZE);
	mr = region_at(malloc(SIZE), 'o');
	moved = realloc(mr->addr, 1024 * SIZE);
	CHECK(moved && moved != mr->addr);
	expect_unmapped(mr);
	free(moved);
}

/* The heap shrinks by brk() in the main thread, and by madvise() in others. */
static void *trim_heap(void *unused)
{
	char *block;
	struct ibv_mr *mr;

	mallopt(M_MMAP_THRESHOLD, 32 * SIZE);
	mallopt(M_TRIM_THRESHOLD, SIZE);
	/* Leaves room below the block for what ibv_reg_mr() allocates. */
	ibv_dereg_mr(new_region(0));
	block = malloc(4 * SIZE);
	mr = region_at(block + 2 * SIZE, 'o');
	free(block);
	block = malloc(4 * SIZE);
	CHECK(block + 2 * SIZE == mr->addr);
	expect_stale(mr);
	free(block);
	return NULL;
}

static void check_trim(void)
{
	trim_heap(NULL);
}

static void check_thread_trim(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, trim_heap, NULL) && !pthread_join(thread, NULL));
}

static void *give_up_pages(void *address)
{
	CHECK(!madvise(address, SIZE, MADV_DONTNEED));
	return NULL;
}

static void check_small_stack(void)
{
	struct ibv_mr *mr = new_region('o');
	pthread_attr_t small;
	pthread_t thread;

	CHECK(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 16 * 1024));
	CHECK(!pthread_create(&thread, &small, give_up_pages, mr->addr));
	CHECK(!pthread_join(thread, NULL));
	expect_stale(mr);
}

static void check_hole(void)
{
	struct ibv_mr *mr = new_region('o');
	uint8_t *start = mr->addr;

	map_at(start + 3 * PAGE, PAGE, MAP_PRIVATE | MAP_FIXED);
	CHECK(transfer(IBV_WR_RDMA_WRITE, new_region('s'), mr, SIZE));
	CHECK(is_all(start, 3 * PAGE, 's') && is_all(start + 3 * PAGE, PAGE, 0) &&
	      is_all(start + 4 * PAGE, SIZE - 4 * PAGE, 's'));
	CHECK(transfer(IBV_WR_RDMA_WRITE, mr, new_region(0), SIZE - 4 * PAGE));
}

/* None of these takes a pinned page from its address. */
static void check_survivors(void)
{
	struct ibv_mr *mr = region_at(map_at(NULL, 3 * SIZE, MAP_PRIVATE), 'o');
	struct ibv_mr *shared = region_at(map_at(NULL, SIZE, MAP_SHARED), 'o');

	CHECK(mremap(mr->addr, 3 * SIZE, SIZE, 0) == mr->addr);
	CHECK(mremap(mr->addr, SIZE, 2 * SIZE, MREMAP_MAYMOVE) == mr->addr);
	CHECK(mremap(mr->addr, 2 * SIZE, SIZE_MAX / 4 + 1, MREMAP_MAYMOVE) == MAP_FAILED);
	CHECK(mmap(mr->addr, SIZE, READ_WRITE, MAP_PRIVATE | MAP_FIXED, -1, 0) == MAP_FAILED &&
	      errno == EBADF);
	CHECK(munmap((char *)mr->addr + 1, SIZE) && errno == EINVAL);
	CHECK(!madvise(shared->addr, SIZE, MADV_DONTNEED));
	if (!fork())
		_exit(munmap(mr->addr, SIZE));
	CHECK(wait(NULL) > 0);
	expect_alive(mr);
	expect_alive(shared);
}

static void check_protect(void)
{
	for (int way = 0; way < 4; way++) {
		struct ibv_mr *mr = new_region('o');
		int protection = way % 2 ? PROT_READ : PROT_NONE;

		CHECK(way < 2 ? !mprotect(mr->addr, SIZE, protection) :
				!pkey_mprotect(mr->addr, SIZE, protection, -1));
		expect_alive(mr);
		CHECK(!mprotect(mr->addr, SIZE, PROT_READ) && is_all(mr->addr, SIZE, 's'));
	}
}

static void check_child(void)
{
	struct ibv_mr *parents = new_region('p');
	int status;

	if (!fork()) {
		struct ibv_mr *own = region_at(parents->addr, 'c'), *target = new_region(0);

		FOR_EACH_SIZE(size)
		{
			char *end = (char *)target->addr + SIZE - size;

			CHECK(transfer(IBV_WR_RDMA_WRITE, own, target, size) &&
			      is_all(end, size, 'c'));
			CHECK(transfer(IBV_WR_RDMA_WRITE, parents, target, size) &&
			      is_all(end, size, 'p'));
		}
		expect_alive(own);
		CHECK(!munmap(own->addr, SIZE));
		expect_unmapped(own);
		exit(0);
	}
	CHECK(wait(&status) > 0 && !status && is_all(parents->addr, SIZE, 'p'));
	expect_alive(parents);
}

/* Each context has registered MEMORY_SIZE. */
static void check_memlock(void)
{
	struct rlimit limit = { 2 * MEMORY_SIZE + 2 * PAGE, 2 * MEMORY_SIZE + 2 * PAGE };
	struct ibv_mr *mr;

	CHECK(!setrlimit(RLIMIT_MEMLOCK, &limit));
	self = open_endpoint();
	CHECK((mr = register_memory(&self, self.memory + PAGE - 1, 2)));
	puts(register_memory(&self, self.memory, 1) ? "registered" : strerror(errno));
	CHECK(!ibv_dereg_mr(mr) && register_memory(&self, self.memory, 2 * PAGE));
}

static const struct {
	const char *name;
	void (*run)(void);
} checks[] = {
	{ "munmap", check_munmap },
	{ "syscall", check_syscall },
	{ "unseen", check_unseen },
	{ "dlclose", check_dlclose },
	{ "fixed", check_fixed },
	{ "mremap", check_mremap },
	{ "dontneed", check_dontneed },
	{ "shmdt", check_shmdt },
	{ "free", check_free },
	{ "realloc", check_realloc },
	{ "trim", check_trim },
	{ "thread-trim", check_thread_trim },
	{ "small-stack", check_small_stack },
	{ "hole", check_hole },
	{ "survivors", check_survivors },
	{ "protect", check_protect },
	{ "child", check_child },
	{ "memlock", check_memlock },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(checks); i++) {
		if (strcmp(argv[1], checks[i].name) != 0)
			continue;
		self = open_endpoint();
		checks[i].run();
		puts("passed");
		return 0;
	}
	return 2;
}
