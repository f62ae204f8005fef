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
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emu/shim/core/old_libc.h"
#include "emu/shim/memory/newer.h"
#include "tests/e2e/clients/verbs/endpoint.h"

/* For glibc 2.28. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef MADV_PAGEOUT
#define MADV_PAGEOUT 21
#endif

#define PAGE 4096
#define SIZE (512 * 1024)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define PUNCH (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE)

static struct endpoint self;

/* For a call that an older kernel, or this file system, may lack. */
static void need(bool worked)
{
	if (worked)
		return;
	CHECK(errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP);
	puts("unsupported");
	exit(0);
}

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

static int new_segment(void)
{
	int id = shmget(IPC_PRIVATE, 2 * SIZE, 0600);

	CHECK(shmat(id, NULL, 0) != MAP_FAILED && !shmctl(id, IPC_RMID, NULL));
	return id;
}

static void check_split_segment(void)
{
	int id = new_segment();
	char *split = shmat(id, NULL, 0);
	struct ibv_mr *mr = region_at(split + SIZE, 'o'),
		      *other = region_at(shmat(id, NULL, 0), 'o');

	CHECK(!mprotect(split, PAGE, PROT_READ) && !shmdt(split));
	expect_unmapped(mr);
	expect_alive(other);
}

static void check_shm_remap(void)
{
	struct ibv_mr *mr = region_at(shmat(new_segment(), NULL, 0), 'o');

	CHECK(shmat(new_segment(), mr->addr, SHM_REMAP) == mr->addr);
	expect_stale(mr);
}

static void check_dontunmap(void)
{
	struct ibv_mr *mr = new_region('o'),
		      *shared = region_at(map_at(NULL, SIZE, MAP_SHARED), 'o');

	need(mremap(shared->addr, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL) !=
	     MAP_FAILED);
	CHECK(mremap(mr->addr, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL) != MAP_FAILED);
	expect_stale(mr);
	expect_alive(shared);
}

static void check_remap_file_pages(void)
{
	struct ibv_mr *named = region_at(map_at(NULL, 2 * SIZE, MAP_SHARED), 'o');
	struct ibv_mr *numbered = region_at(map_at(NULL, 2 * SIZE, MAP_SHARED), 'o');

	need(!remap_file_pages(named->addr, SIZE, 0, SIZE / PAGE, 0));
	CHECK(!syscall(SYS_remap_file_pages, numbered->addr, SIZE, 0, SIZE / PAGE, 0));
	expect_stale(named);
	expect_stale(numbered);
}

static void check_dontneed_locked(void)
{
	struct ibv_mr *mr = new_region('o');

	CHECK(!mlock(mr->addr, PAGE));
	need(!madvise(mr->addr, SIZE, MADV_DONTNEED_LOCKED));
	expect_stale(mr);
}

/* The call fails, but only after it has passed a shared mapping and dropped a private one. */
static void check_partial_advice(void)
{
	for (int locked = 0; locked < 2; locked++) {
		uint8_t *start = map_at(NULL, 4 * SIZE, MAP_PRIVATE), *third = start + 2 * SIZE;
		struct ibv_mr *shared = region_at(map_at(start, SIZE, MAP_SHARED | MAP_FIXED), 'o');
		struct ibv_mr *dropped = region_at(start + SIZE, 'o');
		struct ibv_mr *last = region_at(start + 3 * SIZE, 'o');

		CHECK(locked ? !mlock(third, PAGE) : !munmap(third, PAGE));
		CHECK(madvise(start, 4 * SIZE, MADV_DONTNEED) &&
		      errno == (locked ? EINVAL : ENOMEM));
		expect_alive(shared);
		expect_stale(dropped);
		(locked ? expect_alive : expect_stale)(last);
	}
}

static void check_guard(void)
{
	struct ibv_mr *mr = new_region('o');

	need(!madvise(mr->addr, SIZE, MADV_GUARD_INSTALL));
	CHECK(!madvise(mr->addr, SIZE, MADV_GUARD_REMOVE));
	expect_stale(mr);
}

static void check_process_madvise(void)
{
	ssize_t (*named)(int, const struct iovec *, size_t, int, unsigned int) =
		dlsym(RTLD_DEFAULT, "process_madvise");
	struct ibv_mr *mrs[] = { new_region('o'), new_region('o'), new_region('o') };
	struct iovec ranges[] = { { mrs[0]->addr, SIZE },
				  { mrs[1]->addr, SIZE },
				  { (char *)mrs[2]->addr + 1, PAGE },
				  { mrs[2]->addr, SIZE } };
	int pidfd = syscall(SYS_pidfd_open, getpid(), 0);

	need(pidfd >= 0 &&
	     syscall(SYS_process_madvise, pidfd, ranges, 4, MADV_DONTNEED, 0) == 2 * SIZE);
	CHECK(syscall(SYS_process_madvise, pidfd, PAGE, 1, MADV_DONTNEED, 0) < 0 &&
	      errno == EFAULT);
	CHECK(syscall(SYS_process_madvise, syscall(SYS_pidfd_open, getppid(), 0), ranges + 3, 1,
		      MADV_DONTNEED, 0) < 0);
	expect_stale(mrs[0]);
	expect_stale(mrs[1]);
	expect_alive(mrs[2]);
	if (named) {
		CHECK(named(pidfd, ranges + 3, 1, MADV_DONTNEED, 0) == SIZE);
		expect_stale(mrs[2]);
	}
}

static void expect_content(struct ibv_mr *mr, uint8_t byte)
{
	struct ibv_mr *target = new_region(0);

	CHECK(transfer(IBV_WR_RDMA_WRITE, mr, target, SIZE) && is_all(target->addr, SIZE, byte));
}

/* Pages that are pinned, even just for reading, outlast MADV_FREE from before and from after. */
static void check_lazy_free(void)
{
	struct ibv_mr *after = new_region('o'), *before;
	struct ibv_mr *shared = region_at(map_at(NULL, SIZE, MAP_SHARED), 'o');
	uint8_t *pages = memset(map_at(NULL, SIZE, MAP_PRIVATE), 'o', SIZE);

	CHECK(!madvise(pages, SIZE, MADV_FREE) && (before = ibv_reg_mr(self.pd, pages, SIZE, 0)));
	CHECK(!madvise(after->addr, SIZE, MADV_FREE));
	need(!madvise(after->addr, SIZE, MADV_PAGEOUT) && !madvise(pages, SIZE, MADV_PAGEOUT));
	expect_content(after, 'o');
	expect_content(before, 'o');
	CHECK(madvise(shared->addr, SIZE, MADV_FREE) && errno == EINVAL);
	CHECK(!mlock(pages, PAGE) && madvise(pages, SIZE, MADV_FREE) && errno == EINVAL);
}

/* A file has three parts of SIZE bytes, and a name under /proc. */
struct file {
	int fd;
	char name[32];
};

static struct file new_file(int fd)
{
	struct file file = { fd };

	CHECK(!ftruncate(fd, 3 * SIZE));
	snprintf(file.name, sizeof(file.name), "/proc/self/fd/%d", fd);
	return file;
}

static void *map_part(const struct file *file, int part, int protection, int flags)
{
	void *pages = mmap(NULL, SIZE, protection, flags, file->fd, part * SIZE);

	CHECK(pages != MAP_FAILED);
	return pages;
}

static struct ibv_mr *part_region(const struct file *file, int part, int flags)
{
	return region_at(map_part(file, part, READ_WRITE, flags), 'o');
}

/* False after the last way. */
static bool empty_file(const struct file *file, int way)
{
	struct open_how how = { O_RDWR | O_TRUNC };
	const char *name = file->name;

#define WAY(worked)            \
	if (!way--) {          \
		CHECK(worked); \
		return true;   \
	}
	WAY(!ftruncate(file->fd, 0))
	WAY(!ftruncate64(file->fd, 0))
	WAY(!truncate(name, 0))
	WAY(!truncate64(name, 0))
	WAY(open(name, O_RDWR | O_TRUNC) >= 0)
	WAY(openat(open("/proc", O_PATH), name + strlen("/proc/"), O_RDWR | O_TRUNC) >= 0)
	WAY(creat(name, 0600) >= 0)
	WAY(fopen(name, "w"))
	WAY(freopen(name, "w+", tmpfile()))
	WAY(freopen(NULL, "w", fopen(name, "r")))
	WAY(!syscall(SYS_ftruncate, file->fd, 0))
	WAY(!syscall(SYS_truncate, name, 0))
	WAY(syscall(SYS_openat, AT_FDCWD, name, how.flags) >= 0)
	WAY(syscall(SYS_openat2, AT_FDCWD, name, &how, sizeof(how)) >= 0)
#ifdef SYS_open
	WAY(syscall(SYS_open, name, how.flags) >= 0)
	WAY(syscall(SYS_creat, name, 0600) >= 0)
#endif
	return false;
}

static void check_empty(void)
{
	for (int way = 0;; way++) {
		struct file file = new_file(memfd_create("pages", 0));
		struct ibv_mr *mr = part_region(&file, 0, MAP_SHARED);

		if (!empty_file(&file, way))
			return;
		CHECK(!ftruncate(file.fd, SIZE));
		expect_stale(mr);
	}
}

static void check_no_descriptors(void)
{
	struct file file = new_file(memfd_create("pages", 0));
	struct ibv_mr *cut = part_region(&file, 0, MAP_SHARED), *replaced = new_region('o');
	struct rlimit before;

	CHECK(!getrlimit(RLIMIT_NOFILE, &before));
	CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, before.rlim_max }));
	while (dup(STDERR_FILENO) >= 0)
		continue;
	CHECK(!ftruncate(file.fd, 0) && !ftruncate(file.fd, SIZE));
	map_at(replaced->addr, SIZE, MAP_PRIVATE | MAP_FIXED);
	CHECK(!setrlimit(RLIMIT_NOFILE, &before));
	expect_stale(cut);
	expect_stale(replaced);
}

/* For strace: cuts a file that was never mapped. */
static void check_unmapped_file(void)
{
	struct ibv_mr *mr = new_region('o');
	int fd = memfd_create("unmapped", 0);

	CHECK(mr && !ftruncate(fd, SIZE) && !ftruncate(fd, 0));
}

static void check_shm_open(void)
{
	char name[32];
	struct ibv_mr *mr;
	struct file file;

	snprintf(name, sizeof(name), "/pincheck.%d", getpid());
	file = new_file(shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600));
	mr = part_region(&file, 0, MAP_SHARED);
	new_file(shm_open(name, O_RDWR | O_TRUNC, 0));
	CHECK(!shm_unlink(name));
	expect_stale(mr);
}

/* Truncation takes a private mapping's copies too, but leaves the page that it ends in. */
static void check_truncate(void)
{
	struct file file = new_file(fileno(tmpfile()));
	struct ibv_mr *first = part_region(&file, 0, MAP_SHARED);
	struct ibv_mr *shared = part_region(&file, 1, MAP_SHARED);
	struct ibv_mr *private = part_region(&file, 2, MAP_PRIVATE);

	CHECK(!ftruncate(file.fd, SIZE - 1) && !ftruncate(file.fd, 3 * SIZE));
	expect_alive(first);
	expect_stale(shared);
	expect_stale(private);
}

/* A hole takes whole pages, from each shared mapping. */
static void expect_hole(int fd, int mode, bool by_number)
{
	struct file file = new_file(fd);
	struct ibv_mr *first = part_region(&file, 0, MAP_SHARED);
	struct ibv_mr *middle = part_region(&file, 1, MAP_SHARED);
	struct ibv_mr *again = part_region(&file, 1, MAP_SHARED);
	struct ibv_mr *last = part_region(&file, 2, MAP_SHARED);
	struct ibv_mr *copy =
		ibv_reg_mr(self.pd, map_part(&file, 1, READ_WRITE, MAP_PRIVATE), SIZE, 0);
	struct ibv_mr *view =
		ibv_reg_mr(self.pd, map_part(&file, 1, PROT_READ, MAP_PRIVATE), SIZE, 0);

	need(by_number ? !syscall(SYS_fallocate, fd, mode, SIZE - 1, SIZE + 2) :
			 !fallocate(fd, mode, SIZE - 1, SIZE + 2));
	expect_alive(first);
	expect_stale(middle);
	expect_stale(again);
	expect_alive(last);
	expect_content(copy, 'o');
	CHECK(!transfer(IBV_WR_RDMA_WRITE, view, new_region(0), SIZE));
}

static void check_punch(void)
{
	expect_hole(memfd_create("pages", 0), PUNCH, false);
	expect_hole(memfd_create("pages", 0), PUNCH, true);
}

static void check_zero_range(void)
{
	expect_hole(fileno(tmpfile()), FALLOC_FL_ZERO_RANGE, false);
}

static void check_shift(void)
{
	for (int inserts = 0; inserts < 2; inserts++) {
		struct file file = new_file(fileno(tmpfile()));
		struct ibv_mr *first = part_region(&file, 0, MAP_SHARED);
		struct ibv_mr *last = part_region(&file, 2, MAP_SHARED);

		need(!fallocate64(file.fd,
				  inserts ? FALLOC_FL_INSERT_RANGE : FALLOC_FL_COLLAPSE_RANGE, SIZE,
				  SIZE));
		CHECK(!ftruncate(file.fd, 4 * SIZE));
		expect_alive(first);
		expect_stale(last);
	}
}

/* MADV_REMOVE punches the file, so it also acts through a mapping that is not registered. */
static void check_remove(void)
{
	uint8_t *pages = map_at(NULL, 3 * SIZE, MAP_SHARED);
	uint8_t *alias = mremap(pages + SIZE, 0, 2 * SIZE, MREMAP_MAYMOVE);
	struct ibv_mr *first = region_at(pages, 'o'), *middle = region_at(pages + SIZE, 'o');
	struct ibv_mr *last = region_at(pages + 2 * SIZE, 'o');

	CHECK(!madvise(alias + SIZE, SIZE, MADV_REMOVE));
	expect_stale(last);
	CHECK(!posix_madvise(pages, SIZE, MADV_REMOVE));
	expect_stale(first);
	expect_alive(middle);
}

/* None of these cuts the file, or releases a lock on it. */
static void check_uncut(void)
{
	struct file file = new_file(memfd_create("pages", MFD_ALLOW_SEALING));
	struct file other = new_file(memfd_create("pages", 0));
	struct ibv_mr *mr = part_region(&file, 2, MAP_SHARED);
	struct flock lock = { F_WRLCK };

	CHECK(!fcntl(file.fd, F_SETLK, &lock) && !ftruncate(other.fd, 0));
	CHECK(!ftruncate(file.fd, 4 * SIZE) && !truncate(file.name, 3 * SIZE));
	CHECK(!fallocate(file.fd, 0, 0, 3 * SIZE) && fopen(file.name, "a") &&
	      !fopen(file.name, "wx"));
	CHECK(open(file.name, O_PATH | O_TRUNC) >= 0);
	CHECK(!posix_madvise(mr->addr, SIZE, POSIX_MADV_DONTNEED));
	CHECK(!fcntl(file.fd, F_ADD_SEALS, F_SEAL_SHRINK));
	CHECK(ftruncate(file.fd, 0) && errno == EPERM && !fopen(file.name, "w") && errno == EPERM);
	CHECK(fallocate(file.fd, FALLOC_FL_PUNCH_HOLE, 0, 3 * SIZE) && errno == EOPNOTSUPP);
	CHECK(syscall(SYS_truncate, PAGE, 0) && errno == EFAULT);
	CHECK(syscall(SYS_openat2, AT_FDCWD, "", PAGE, sizeof(struct open_how)) && errno == EFAULT);
	CHECK(!fcntl(file.fd, F_OFD_GETLK, &lock) && lock.l_type == F_WRLCK);
	expect_content(mr, 'o');
	expect_alive(mr);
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

static void *cut_pages(void *argument)
{
	struct file *file = argument;

	CHECK(!truncate(file->name, 2 * SIZE) && !ftruncate(file->fd, 3 * SIZE));
	CHECK(!madvise(map_part(file, 1, READ_WRITE, MAP_SHARED), SIZE, MADV_REMOVE));
	return NULL;
}

static void *give_up_pages(void *address)
{
	CHECK(!madvise(address, SIZE, MADV_DONTNEED));
	return NULL;
}

static void run_on_small_stack(void *(*function)(void *), void *argument)
{
	pthread_attr_t small;
	pthread_t thread;

	CHECK(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 16 * 1024));
	CHECK(!pthread_create(&thread, &small, function, argument) && !pthread_join(thread, NULL));
}

static void check_small_stack(void)
{
	struct file file = new_file(memfd_create("pages", 0));
	struct ibv_mr *mrs[] = { new_region('o'), part_region(&file, 1, MAP_SHARED),
				 part_region(&file, 2, MAP_SHARED) };

	run_on_small_stack(give_up_pages, mrs[0]->addr);
	run_on_small_stack(cut_pages, &file);
	for (size_t i = 0; i < ARRAY_SIZE(mrs); i++)
		expect_stale(mrs[i]);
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
	{ "split-segment", check_split_segment },
	{ "shm-remap", check_shm_remap },
	{ "dontunmap", check_dontunmap },
	{ "remap-file-pages", check_remap_file_pages },
	{ "dontneed-locked", check_dontneed_locked },
	{ "partial-advice", check_partial_advice },
	{ "guard", check_guard },
	{ "process-madvise", check_process_madvise },
	{ "lazy-free", check_lazy_free },
	{ "empty", check_empty },
	{ "truncate", check_truncate },
	{ "punch", check_punch },
	{ "zero-range", check_zero_range },
	{ "shift", check_shift },
	{ "remove", check_remove },
	{ "no-descriptors", check_no_descriptors },
	{ "unmapped-file", check_unmapped_file },
	{ "shm-open", check_shm_open },
	{ "uncut", check_uncut },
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
