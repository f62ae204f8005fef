// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/home.h"

#include <stdatomic.h>
#include <sys/file.h>

#include "emu/abi/control.h"
#include "emu/common/directory.h"
#include "trace/source.h"

static atomic_int lock = -1; /* once it is held */

static int take_lock(struct daemon *daemon)
{
	int fd = openat(daemon->dir_fd, FABRIC_LOCK, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
			MARKED_FILE);

	if (fd < 0)
		return daemon_fail(STATUS_REFUSED, "cannot make the lock in %s: %m", daemon->dir);
	if (flock(fd, LOCK_EX | LOCK_NB))
		return daemon_fail(
			STATUS_REFUSED,
			errno != EWOULDBLOCK ?
				"cannot lock %s: %m" :
				"a fabric is already running in %s; stop it with `softhfi down`, or set SOFTHFI_DIR for another",
			daemon->dir);
	lock = fd;
	entries_clean(daemon->dir_fd);
	fchmod(fd, MARKED_FILE);
	if (ftruncate(fd, 0) || dprintf(fd, "%d\n", getpid()) < 0)
		return daemon_fail(STATUS_REFUSED, "cannot write the lock in %s: %m", daemon->dir);
	return 0;
}

/* One may be there still, for the sake of a file that a user put in it. */
static int make_folder(struct daemon *daemon, const char *name)
{
	if (mkdirat(daemon->dir_fd, name, MARKED_FOLDER) && errno != EEXIST)
		return daemon_fail(STATUS_REFUSED, "cannot make a folder in %s: %m", daemon->dir);
	return 0;
}

int home_claim(struct daemon *daemon)
{
	char *error;

	daemon->dir_fd = fabric_dir_prepare(daemon->dir, &error);
	if (daemon->dir_fd < 0)
		return daemon_fail_with(STATUS_REFUSED, error);

	int status = take_lock(daemon)			       ?:
			     make_folder(daemon, FABRIC_HOSTS) ?:
								 make_folder(daemon, TRACE_FOLDER);

	if (status) {
		home_clean(daemon);
		return status;
	}
	entry_remove(daemon->dir_fd, FABRIC_SYSLOG);
	/* Unlike inotify, this has no limit per user, and costs no time when the daemon ends. */
	fcntl(daemon->dir_fd, F_NOTIFY, DN_DELETE | DN_RENAME | DN_MULTISHOT);
	return 0;
}

bool home_is_lost(const struct daemon *daemon)
{
	return !names_file(AT_FDCWD, daemon->dir, daemon->dir_fd) ||
	       !names_file(daemon->dir_fd, FABRIC_LOCK, lock) ||
	       faccessat(daemon->dir_fd, CONTROL_SOCKET, F_OK, 0);
}

/* With another lock in place of ours, what the directory holds is another daemon's. */
void home_clean(struct daemon *daemon)
{
	if (lock >= 0 && (names_file(daemon->dir_fd, FABRIC_LOCK, lock) ||
			  faccessat(daemon->dir_fd, FABRIC_LOCK, F_OK, 0)))
		entries_clean(daemon->dir_fd);
}

/* `softhfi run` removes its directory itself, unless it was killed. */
static void remove_if_orphaned(struct daemon *daemon)
{
	uint64_t owner = options_number(&daemon->options, "owner", 0);

	if (owner && owner != (uint64_t)getppid()) {
		fabric_dir_clean(daemon->dir);
		remove_tree(daemon->dir);
	}
}

DAEMON_HOOK(temporary) = { PHASE_TRACING, .stop = remove_if_orphaned };
