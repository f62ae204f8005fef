// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The everyday calls that older versions of glibc name, version or place otherwise. */
#include <dlfcn.h>
#include <ftw.h>
#include <glob.h>
#include <gnu/libc-version.h>
#include <sys/stat.h>

#include "expect.h"

static void by_stat(void)
{
	struct stat64 wide;
	struct stat status;
	int fd = open_agent();

	EXPECT(!stat(UMAD, &status) && S_ISCHR(status.st_mode));
	EXPECT(!stat64(ADAPTER, &wide) && S_ISDIR(wide.st_mode));
	EXPECT(!lstat(ADAPTER, &status) && S_ISLNK(status.st_mode));
	EXPECT(!fstatat(AT_FDCWD, UMAD, &status, 0) && S_ISCHR(status.st_mode));
	EXPECT(!fstat(fd, &status) && S_ISCHR(status.st_mode));
	EXPECT(!stat("/usr", &status) && S_ISDIR(status.st_mode));
	EXPECT(answers(fd) && !close(fd));
}

static int stop_at_state(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return strcmp(path + place->base, "state") ? FTW_CONTINUE : FTW_STOP;
}

static void by_newest_version(void)
{
	char *path = realpath("/usr/.", NULL);
	glob_t found;

	EXPECT(path && !strcmp(path, "/usr"));
	free(path);
	EXPECT(!glob("/sys/class/infiniband/*", 0, NULL, &found));
	EXPECT(!strcmp(found.gl_pathv[0], ADAPTER));
	globfree(&found);
	EXPECT(nftw(ADAPTER "/ports", stop_at_state, 8, FTW_ACTIONRETVAL) == FTW_STOP);
}

/* As a plugin of MPI does, in a program that did not link librt. */
static void by_late_library(void)
{
	int (*unlink_shared)(const char *name);

	EXPECT(dlopen("librt.so.1", RTLD_NOW | RTLD_LOCAL));
	EXPECT((unlink_shared = dlsym(RTLD_DEFAULT, "shm_unlink")));
	EXPECT(unlink_shared("/softhfi-never-made") == -1);
}

int main(void)
{
	by_stat();
	by_newest_version();
	by_late_library();
	printf("glibc %s\n", gnu_get_libc_version());
	return 0;
}
