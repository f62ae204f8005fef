# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
# shellcheck shell=bash
# New Debian roots, for tests/debian13 and tests/installed. Read it as root, in the top folder.

# make_root SUITE FOLDER: one that has only apt and mount. It leaves one that it made before.
make_root() {
	[[ ! -e $2/.softhfi-root ]] || return 0
	tools/prepare roots
	# mmdebstrap refuses a folder that holds anything else.
	unshare --mount mmdebstrap --quiet --variant=apt --include=mount \
		--dpkgopt=force-unsafe-io "$1" "$2"
	# The machine's proxies hold there too.
	apt-config dump Acquire | sed -nE '/^Acquire::(Check-|https?::Proxy)/Ip' \
		>"$2/etc/apt/apt.conf.d/50machine"
	cp /etc/hosts "$2/etc"
	chmod 755 "$2"
	touch "$2/.softhfi-root"
}

copy_working_tree() {
	mkdir -p "$1"
	find . -mindepth 1 -maxdepth 1 ! -name .git ! -name build ! -name 'build-*' \
		! -name '.*_cache' -exec cp -R --preserve=mode,timestamps -t "$1" {} +
}

# Not chroot, under which the kernel refuses user namespaces.
pivot_and_run() {
	local kept

	mount --bind "$1" "$1"
	cd "$1" || return
	mount -t proc proc proc
	mount --rbind /sys sys
	mount --rbind /dev dev
	mount -t tmpfs shm dev/shm
	pivot_root . mnt
	umount --lazy /mnt
	mapfile -t kept < <(env | grep -iE '^(TERM|[a-z]+_proxy|SOFTHFI_(LOOP|TEST_.*))=')
	env -i --chdir="$2" "${kept[@]}" HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin "${@:3}"
}

# in_root FOLDER DIRECTORY COMMAND...: in namespaces of its own, so no mount or process outlives it.
in_root() {
	unshare --mount --pid --fork --kill-child \
		bash -euc "$(declare -f pivot_and_run)"'; pivot_and_run "$@"; exit' - "$@"
}
