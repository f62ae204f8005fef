// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Reaches the host's tree by the ways that do not pass libc's open() or stat(). */
#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "expect.h"

static bool describes_host(int fd)
{
	char text[64] = "";

	return read(fd, text, sizeof(text) - 1) > 0 && !strcmp(text, "host0 hfi1_0\n");
}

static void by_syscall(void)
{
	struct open_how reading = { O_RDONLY }, writing = { O_RDWR };
	struct statx status;
	char link[256];
	int fd;

	EXPECT(describes_host(syscall(SYS_openat, AT_FDCWD, ADAPTER "/node_desc", O_RDONLY)));
	EXPECT(describes_host(
		syscall(SYS_openat2, AT_FDCWD, ADAPTER "/node_desc", &reading, sizeof(reading))));
	EXPECT(syscall(SYS_readlinkat, AT_FDCWD, ADAPTER, link, sizeof(link)) > 0);
	EXPECT(syscall(SYS_unlinkat, AT_FDCWD, ADAPTER "/node_desc", 0) == -1 && errno == EPERM);
	EXPECT(!syscall(SYS_statx, AT_FDCWD, UMAD, 0, STATX_TYPE, &status));
	EXPECT(S_ISCHR(status.stx_mode));
	fd = syscall(SYS_openat2, AT_FDCWD, UMAD, &writing, sizeof(writing));
	EXPECT(!syscall(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_TYPE, &status));
	EXPECT(S_ISCHR(status.stx_mode));
	EXPECT(!syscall(SYS_ioctl, fd, IB_USER_MAD_ENABLE_PKEY, NULL));
	EXPECT(syscall(SYS_statx, AT_FDCWD, NULL, 0, STATX_TYPE, &status) == -1 && errno == EFAULT);
	EXPECT(syscall(SYS_openat, AT_FDCWD, 1, O_RDONLY) == -1 && errno == EFAULT);
}

static int scanned_type(const char *dir, const char *name)
{
	struct dirent **list;
	int count = scandir(dir, &list, NULL, alphasort), type = -1;

	for (int i = 0; i < count; i++) {
		EXPECT(!i || strcmp(list[i - 1]->d_name, list[i]->d_name) < 0);
		if (!strcmp(list[i]->d_name, name))
			type = list[i]->d_type;
	}
	return type;
}

static void by_listing(void)
{
	EXPECT(scanned_type("/sys/class", "infiniband") == DT_DIR);
	EXPECT(scanned_type("/sys/class/net", "ib0") == DT_LNK);
	EXPECT(scanned_type("/dev", "null") >= 0);
	EXPECT(scanned_type("/dev", "hfi1_0") == DT_CHR);
	EXPECT(scanned_type("/dev/infiniband", "umad0") == DT_CHR);
	EXPECT(scanned_type("/proc", "mounts") == DT_LNK);
}

static int stop_at_state(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return !strcmp(path, ADAPTER "/ports/1/state") && !strcmp(path + place->base, "state");
}

static int stop_at_lid(const char *path, const struct stat *status, int type)
{
	return !strcmp(path, ADAPTER "/ports/1/lid");
}

static void by_walking(void)
{
	EXPECT(nftw(ADAPTER "/ports", stop_at_state, 8, FTW_PHYS) == 1);
	EXPECT(ftw(ADAPTER "/ports/", stop_at_lid, 8) == 1);
}

static void spawn_with(const char *input, const char *script)
{
	char *words[] = { "sh", "-c", (char *)script, NULL };
	posix_spawn_file_actions_t actions;
	int status;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	EXPECT(!posix_spawn_file_actions_addopen(&actions, 0, input, O_RDONLY, 0));
	EXPECT(!posix_spawn_file_actions_addchdir_np(&actions, ADAPTER));
	EXPECT(!posix_spawnp(&child, "sh", &actions, NULL, words, environ));
	posix_spawn_file_actions_destroy(&actions);
	EXPECT(waitpid(child, &status, 0) == child && !status);
}

static void by_spawning(void)
{
	int issm;

	spawn_with(ADAPTER "/node_desc", "cmp - node_desc");
	spawn_with("/dev/infiniband/issm0", "test \"$(stat -c %F -)\" = 'character special file'");
	/* Only one may hold it, so the parent has let go too. */
	EXPECT((issm = open("/dev/infiniband/issm0", O_RDWR | O_NONBLOCK)) >= 0 && !close(issm));
}

static long type_of(const char *path)
{
	struct statfs named, opened;

	EXPECT(!statfs(path, &named) && !fstatfs(open(path, O_RDONLY), &opened));
	EXPECT(named.f_type == opened.f_type);
	return named.f_type;
}

int main(void)
{
	by_syscall();
	by_listing();
	by_walking();
	by_spawning();
	EXPECT(type_of(ADAPTER) == SYSFS_MAGIC && type_of(ADAPTER "/node_desc") == SYSFS_MAGIC);
	EXPECT(type_of("/sys/kernel/tracing") == TRACEFS_MAGIC);
	puts(realpath(ADAPTER, NULL));
	return 0;
}
