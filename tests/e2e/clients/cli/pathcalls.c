// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Reaches a host's files by each of libc's ways, and prints what it finds as "call: result". */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define CLASS "/sys/class/infiniband"
#define UMAD "/dev/infiniband/umad0"

/* Values that the compiler cannot see make it call the fortified twins. */
static volatile int read_only = O_RDONLY;
static volatile size_t room = PATH_MAX - 1;

static void say(const char *call, const char *result)
{
	printf("%s: %s\n", call, result ?: strerrorname_np(errno));
}

static void say_stream(const char *call, FILE *file)
{
	char line[128] = "";

	if (file && fgets(line, sizeof(line), file))
		line[strcspn(line, "\n")] = '\0';
	say(call, file ? line : NULL);
	if (file)
		fclose(file);
}

static void say_fd(const char *call, int fd)
{
	say_stream(call, fd < 0 ? NULL : fdopen(fd, "r"));
}

static void say_device(const char *call, int result, const struct stat *status)
{
	if (result)
		say(call, NULL);
	else
		printf("%s: %s %u:%u\n", call, S_ISCHR(status->st_mode) ? "char" : "other",
		       major(status->st_rdev), minor(status->st_rdev));
}

static void open_files(void)
{
	int root = open("/", O_DIRECTORY), class = open(CLASS, O_DIRECTORY);

	say_fd("open", open(CLASS "/hfi1_0/node_desc", read_only));
	say_fd("open with detours",
	       open("/sys//class/./infiniband_mad/umad0/../../infiniband/hfi1_0/node_desc",
		    O_RDONLY));
	say_fd("openat from the root",
	       openat(root, "sys/class/infiniband/hfi1_0/node_desc", read_only));
	say_fd("openat within", openat(class, "hfi1_0/node_desc", O_RDONLY));
	say_stream("fopen", fopen(CLASS "/hfi1_0/node_desc", "re"));
	say_stream("freopen", freopen(CLASS "/hfi1_0/node_desc", "r", stdin));
	say_fd("open to write", open(CLASS "/hfi1_0/node_guid", O_WRONLY));
	say_fd("open a missing device", open("/dev/infiniband/umad1", O_RDWR));
	say("unlink", unlink(CLASS "/hfi1_0/node_guid") ? NULL : "done");
	say("access", access(UMAD, R_OK | W_OK) ? NULL : "granted");
	errno = EDOM;
	close(open(CLASS "/hfi1_0/ports/1/counters/link_downed", O_RDONLY));
	say("errno after success", NULL);
}

static void describe_devices(void)
{
	FILE *stream = fopen(UMAD, "r+");
	struct stat status;
	struct statx extended = { 0 };

	say_device("stat", stat(UMAD, &status), &status);
	say_device("lstat", lstat(UMAD, &status), &status);
	say_device("fstatat", fstatat(open("/dev", O_DIRECTORY), "infiniband/umad0", &status, 0),
		   &status);
	say_device("fstatat of a stream",
		   fstatat(stream ? fileno(stream) : -1, "", &status, AT_EMPTY_PATH), &status);
	if (stream)
		fclose(stream);

	int result = statx(AT_FDCWD, UMAD, 0, STATX_BASIC_STATS, &extended);

	status.st_mode = extended.stx_mode;
	status.st_rdev = makedev(extended.stx_rdev_major, extended.stx_rdev_minor);
	say_device("statx", result, &status);
}

static void list_entries(void)
{
	struct dirent **entries;
	int count = scandir(CLASS, &entries, NULL, alphasort);
	glob_t found;

	say("scandir", count > 0 ? entries[count - 1]->d_name : NULL);
	say("glob", glob("/sys/class/infini*/hfi1_?/ports/*/state", 0, NULL, &found) ?
			    "no match" :
			    found.gl_pathv[0]);
	say("glob in /dev", glob("/dev/hfi1*", 0, NULL, &found) ? "no match" : found.gl_pathv[0]);
}

static void name_places(void)
{
	char path[PATH_MAX] = "";

	say("readlink", readlink(CLASS "/hfi1_0/device", path, room) < 0 ? NULL : path);
	say("realpath", realpath(CLASS "/hfi1_0", path));
	say("getcwd", chdir(CLASS "/hfi1_0/") ? NULL : getcwd(path, room));
	say_fd("open from there", open("node_desc", O_RDONLY));
	say("getcwd outside", chdir(CLASS "/../..") ? NULL : getcwd(path, room));
}

int main(void)
{
	open_files();
	describe_devices();
	list_entries();
	name_places();
	return 0;
}
