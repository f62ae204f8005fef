// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* QEMU's command line, and the settings that go into a guest's image with it. */
#include "emu/common/mounts.h"
#include "tools/core/client.h"
#include "tools/guest/shares.h"

/* The driver's default capabilities, with TID RDMA and the OPFN that negotiates it. */
#define TID_RDMA_PARAMETER "cap_mask=0x4c09a09cbba"
/* Each share is a function of a PCI device. */
#define FIRST_SHARE_SLOT 8
#define SHARES_MAX (8 * 20)

/* Mitigations and self-tests only cost time here. After a panic it stays, to be reported. */
#define KERNEL_ARGUMENTS                                                                     \
	"console=ttyS0 loglevel=5 panic=0 mitigations=off cryptomgr.notests no_timer_check " \
	"firmware_class.path=/softhfi/firmware"

struct words {
	char **list; /* ends with NULL */
	size_t count;
};

PRINTF_LIKE(3, 4) static void add(struct words *words, const char *flag, const char *format, ...)
{
	va_list arguments;

	words->list = xreallocarray(words->list, words->count + 3, sizeof(*words->list));
	if (flag)
		words->list[words->count++] = xstrdup(flag);
	va_start(arguments, format);
	words->list[words->count++] = xvasprintf(format, arguments);
	va_end(arguments);
	words->list[words->count] = NULL;
}

void words_free(char **words)
{
	for (char **word = words; word && *word; word++)
		free(*word);
	free(words);
}

/* A JSON string's content that a shell neither splits nor expands. To free. */
static char *json_word(const char *text)
{
	char *word = xmalloc(sizeof("\\u0000") * strlen(text) + 1), *end = word;

	*end = '\0';
	for (const unsigned char *at = (const void *)text; *at; at++)
		end += sprintf(end, *at <= ' ' || strchr("\"\\*?[", *at) ? "\\u%04x" : "%c", *at);
	return word;
}

/*
 * The daemon does DMA by mapping the guest's memory, which must therefore be shared. The driver
 * wants a NUMA node for its bus, and a bridge above it at 8 GT/s.
 */
static void add_adapter(struct words *words, const struct guest *guest, const char *socket)
{
	uintmax_t megabytes = member_number(guest->facts, "memory");
	char *path = json_word(socket);

	add(words, "-machine", "q35");
	add(words, "-m", "%juM", megabytes);
	add(words, "-object", "memory-backend-memfd,id=hfi-ram,size=%juM,share=on", megabytes);
	add(words, "-numa", "node,memdev=hfi-ram");
	add(words, "-device", "pxb-pcie,id=hfi-root,bus_nr=0x17,numa_node=0");
	add(words, "-device",
	    "pcie-root-port,id=hfi-bridge,bus=hfi-root,chassis=1,x-speed=8,x-width=16");
	add(words, "-device",
	    "{\"driver\":\"vfio-user-pci\",\"bus\":\"hfi-bridge\",\"x-msg-timeout\":600000,"
	    "\"x-send-queued\":true,\"socket\":{\"type\":\"unix\",\"path\":\"%s\"}}",
	    path);
	free(path);
}

static void add_processor(struct words *words, const struct guest *guest)
{
	const char *asked = getenv("SOFTHFI_GUEST_ACCEL") ?: "";

	if (strcmp(asked, "tcg") != 0 && !access("/dev/kvm", R_OK | W_OK))
		add(words, "-accel", "kvm");
	add(words, "-accel", "tcg,tb-size=256");
	add(words, "-cpu", "max,la57=off");
	add(words, "-smp", "%s", member_text(guest->facts, "cpus"));
}

/* QEMU's options double a comma. To free. */
static char *option_value(const char *text)
{
	char *value = xmalloc(2 * strlen(text) + 1), *end = value;

	for (; *text; text++)
		end = *text == ',' ? stpcpy(end, ",,") : mempcpy(end, text, 1);
	*end = '\0';
	return value;
}

static void add_share(struct words *words, FILE *mounts, size_t index, const struct share *share)
{
	char *path = option_value(share->path);

	add(words, "-fsdev", "local,id=share%zu,path=%s,security_model=none,multidevs=remap%s",
	    index, path, share->writable ? "" : ",readonly=on");
	add(words, "-device",
	    "virtio-9p-pci,fsdev=share%zu,mount_tag=share%zu,bus=pcie.0,addr=%zx.%zu,multifunction=on",
	    index, index, FIRST_SHARE_SLOT + index / 8, index % 8);
	fprintf(mounts, "share%zu %s,cache=%s %s\n", index, share->writable ? "rw" : "ro",
		share->cached ? "loose" : "mmap", share->path);
	free(path);
}

static void add_machine(struct words *words, const struct guest *guest, int console, int port)
{
	char *socket = guest_socket_name(member_number(guest->facts, "node"));

	add(words, "-nodefaults", "-no-user-config");
	add(words, "-nic", "none");
	add(words, "-display", "none");
	add(words, "-machine", "sata=off,smbus=off,i8042=off");
	add_processor(words, guest);
	add_adapter(words, guest, socket); /* QEMU runs in the fabric directory */
	add(words, "-kernel", "%s/kernel", guest->folder);
	add(words, "-initrd", FABRIC_GUESTS "/%s/initramfs", member_text(guest->facts, "host"));
	add(words, "-append", KERNEL_ARGUMENTS);
	add(words, "-chardev", "socket,id=console,fd=%d", console);
	add(words, "-serial", "chardev:console");
	add(words, "-chardev", "socket,id=agent,fd=%d", port);
	add(words, "-device", "virtio-serial-pci,bus=pcie.0,max_ports=2");
	add(words, "-device", "virtserialport,chardev=agent");
	free(socket);
}

static bool write_setting(const struct guest *guest, const char *name, const char *value)
{
	char *path = xasprintf("%s/root/softhfi/settings/%s", guest->folder, name);

	for (char *end = path + strlen(guest->folder) + 1; (end = strchr(end, '/')); *end++ = '/') {
		*end = '\0';
		mkdir(path, S_IRWXU);
	}

	bool written = write_text(path, DEFFILEMODE, "%s", value);

	free(path);
	return written;
}

static int write_settings(const struct guest *guest, const char *mounts)
{
	const char *directory = member_text(guest->facts, "directory");
	char *params = xasprintf("%s %s",
				 member_number(guest->facts, "tid_rdma") ? TID_RDMA_PARAMETER : "",
				 guest->spec.params ?: "");
	bool written =
		write_setting(guest, "hostname", guest->name) &&
		write_setting(guest, "description", member_text(guest->facts, "description")) &&
		write_setting(guest, "address", member_text(guest->facts, "address")) &&
		write_setting(guest, "directory", share_is_possible(directory) ? directory : "/") &&
		write_setting(guest, "params", params) && write_setting(guest, "mounts", mounts);

	free(params);
	return written ? STATUS_OK : fail(STATUS_REFUSED, "cannot write in %s: %m", guest->folder);
}

int guest_command_line(const struct guest *guest, int console, int port, char ***list)
{
	const char *directory = member_text(guest->facts, "directory");
	int status = guest_image(&guest->spec, directory, guest->folder, false);

	if (status)
		return status;

	struct shares shares = shares_of(guest);
	struct words words = { 0 };
	char *qemu = guest_qemu(), *mounts;
	size_t size;
	FILE *table = must_have(open_memstream(&mounts, &size));

	add(&words, NULL, "%s", qemu);
	add_machine(&words, guest, console, port);
	for (size_t i = 0; i < shares.count; i++)
		add_share(&words, table, i, &shares.list[i]);
	fclose(table);
	if (shares.count > SHARES_MAX)
		status = fail(STATUS_BAD_INPUT, "a guest can see %d folders at most; shorten PATH",
			      SHARES_MAX);
	status = status ?: write_settings(guest, mounts);
	status = status ?: guest_image(&guest->spec, directory, guest->folder, true);
	*list = words.list;
	shares_free(&shares);
	free(mounts);
	free(qemu);
	return status;
}

static int print_arguments(const struct call *call)
{
	struct words words = { 0 };
	struct guest guest;
	int status = guest_open(&guest, call->args[0]);

	if (status)
		return status;

	char *name = guest_socket_name(member_number(guest.facts, "node"));
	char *socket = fabric_path("%s", name);

	add_adapter(&words, &guest, socket);
	if (strlen(socket) >= sizeof(((struct sockaddr_un *)NULL)->sun_path))
		status = fail(STATUS_REFUSED,
			      "%s is too long a path for QEMU; set SOFTHFI_DIR to a shorter one",
			      socket);
	for (char **word = words.list; !status && *word; word++)
		puts(*word);
	words_free(words.list);
	free(socket);
	free(name);
	guest_close(&guest);
	return status;
}

REGISTER(commands, struct command, guest_args) = {
	.name = "guest args",
	.usage = "HOST",
	.summary = "Print QEMU's arguments for a virtual machine of your own",
	.help = "They give it the adapter of a host that has boot=no, and the shared memory that "
		"the adapter needs. Each is on a line, and has no spaces. Its driver needs the "
		"files in the folder 'firmware' of the cache, or Intel's.",
	.example = "qemu-system-x86_64 $(softhfi guest args host1) -drive file=disk.img",
	.min_args = 1,
	.max_args = 1,
	.run = print_arguments,
};
