// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Answers questions about the guest's ftrace. An instance of ours leaves the usual one to trace-cmd. */
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tools/guest/ftrace/questions.h"
#include "tools/guest/inside/session.h"
#include "trace/ring.h"

#define INSTANCE "/sys/kernel/tracing/instances/softhfi"
#define SYSTEMS "{hfi1*,rvt*,ib_*,rdma*,rpcrdma}"
#define BUFFER_KB 8192
#define TEXT(number) #number
#define TEXT_OF(macro) TEXT(macro)

static void set(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd >= 0) {
		dprintf(fd, "%s", value);
		close(fd);
	}
}

static void copy_file(FILE *out, const char *path, size_t limit)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char bytes[TRACE_PAGE_SIZE];
	ssize_t size;

	for (size_t done = 0; done < limit && (size = read(fd, bytes, sizeof(bytes))) > 0;)
		done += fwrite(bytes, 1, size, out);
	close(fd);
}

static void tell_time(FILE *out)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	fwrite(&(uint64_t){ now.tv_sec * NS_PER_S + now.tv_nsec }, sizeof(uint64_t), 1, out);
}

/* sysfs never uses an inode number twice. */
static void tell_modules(FILE *out)
{
	DIR *modules = opendir("/sys/module");
	uint64_t sum = 1;

	for (const struct dirent *entry; modules && (entry = readdir(modules));)
		sum = sum * 31 + entry->d_ino;
	if (modules)
		closedir(modules);
	fwrite(&sum, sizeof(sum), 1, out);
}

static void tell_formats(FILE *out)
{
	glob_t found = { 0 };

	glob("events/" SYSTEMS "/*/format", GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *system = found.gl_pathv[i] + strlen("events/");

		fprintf(out, "%.*s\n", (int)strcspn(system, "/"), system);
		copy_file(out, found.gl_pathv[i], SIZE_MAX);
		fputc('\0', out);
	}
	globfree(&found);
}

static void tell_pages(FILE *out)
{
	char path[64];

	for (int cpu = 0; sprintf(path, "per_cpu/cpu%d/trace_pipe_raw", cpu) && !access(path, F_OK);
	     cpu++)
		copy_file(out, path, BUFFER_KB * 1024);
}

static void answer(FILE *out, const struct message *question)
{
	char *path;

	switch (question->type) {
	case ASK_TIME:
		return tell_time(out);
	case ASK_MODULES:
		return tell_modules(out);
	case ASK_FORMATS:
		return tell_formats(out);
	case ASK_PAGES:
		return tell_pages(out);
	case ASK_ENABLE:
	case ASK_DISABLE:
		path = xasprintf("events/%s/enable", question->data);
		set(path, question->type == ASK_ENABLE ? "1" : "0");
		free(path);
	}
}

void ftrace_serve(int client)
{
	static struct message question;
	size_t size = 0, sent = 0;
	char *bytes = NULL;

	mkdir(INSTANCE, S_IRWXU);
	if (chdir(INSTANCE))
		_exit(1);
	set("trace_clock", "mono_raw");
	set("buffer_size_kb", TEXT_OF(BUFFER_KB));
	while (message_receive(client, &question) >= 0) {
		if (question.type != ASK_MORE) {
			free(bytes);

			FILE *out = must_have(open_memstream(&bytes, &size));

			answer(out, &question);
			fclose(out);
			sent = 0;
		}

		size_t piece = MIN(size - sent, MESSAGE_DATA_MAX);

		message_send(client, MESSAGE_OUTPUT, bytes + sent, piece);
		sent += piece;
	}
	_exit(0);
}
