// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi capture, and the end of run --pcap. */
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "emu/common/directory.h"
#include "emu/common/row.h"
#include "emu/common/topo/output.h"
#include "tools/core/client.h"
#include "tools/trace/trace.h"
#include "trace/base/replace.h"
#include "trace/source.h"

/* The daemon writes to a named pipe, and this command copies that to the user's file. */
struct copy {
	char *pipe_path;
	int pipe;
	int signals;
	int out;
	bool stopped;
};

static int stop_capture(const char *path, bool quietly)
{
	struct json_object *result;
	int status = request_send(request_new("capture stop", "path", path, NULL), &result);

	if (status)
		return status;
	if (!quietly)
		fprintf(stderr, "%" PRIu64 " packets captured\n", member_number(result, "packets"));
	if (member_number(result, "lost"))
		warning("%" PRIu64 " packets were lost, because the reader was too slow",
			member_number(result, "lost"));
	json_object_put(result);
	return STATUS_OK;
}

static int start_capture(const struct call *call, const char *path)
{
	struct json_object *request =
		request_new("capture start", "path", path, "erf", option(call, "erf"), "count",
			    option(call, "count"), NULL);
	struct json_object *places = row_array(request, "places");

	for (int i = 0; i < call->count; i++)
		json_object_array_add(places, json_object_new_string(call->args[i]));
	return request_send(request, NULL);
}

static int copy_packets(struct copy *copy, const char *name)
{
	struct pollfd waits[] = { { copy->pipe, POLLIN }, { copy->signals, POLLIN } };
	struct signalfd_siginfo signal;
	char bytes[1 << 16];

	for (;;) {
		poll(waits, ARRAY_SIZE(waits), -1);
		if (read(copy->signals, &signal, sizeof(signal)) > 0 && !copy->stopped) {
			copy->stopped = true;
			stop_capture(copy->pipe_path, false);
		}

		ssize_t count = read(copy->pipe, bytes, sizeof(bytes));

		if (count == 0)
			return STATUS_OK;
		if (count > 0 && (errno = -file_write_all(copy->out, bytes, count)))
			return errno == EPIPE ? STATUS_OK : fail_to_write(name, errno);
	}
}

static int run_capture(const struct call *call, struct copy *copy)
{
	const char *name = option(call, "write") ?: "-";
	int status = start_capture(call, copy->pipe_path);
	sigset_t ending, before;

	if (status)
		return status;
	copy->out = strcmp(name, "-") ?
			    open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE) :
			    dup(STDOUT_FILENO);
	if (copy->out < 0)
		return fail_to_write(name, errno);
	sigemptyset(&ending);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGTERM);
	sigaddset(&ending, SIGPIPE);
	sigprocmask(SIG_BLOCK, &ending, &before);
	copy->signals = signalfd(-1, &ending, SFD_NONBLOCK | SFD_CLOEXEC);
	fputs("capturing\n", stderr);
	status = copy_packets(copy, name);
	if (!copy->stopped && request_quietly(request_new("status", NULL), NULL))
		stop_capture(copy->pipe_path, false);
	while (sigtimedwait(&ending, NULL, &(struct timespec){ 0 }) > 0)
		;
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(copy->signals);
	close(copy->out);
	return status;
}

static int check_capture(const struct call *call)
{
	const char *erf = option(call, "erf") ?: "28", *name = option(call, "write") ?: "-";
	uint64_t count = 1;

	if (!option_number(call, "count", UINT64_MAX, &count))
		return STATUS_BAD_INPUT;
	if (!count)
		return fail(STATUS_BAD_INPUT, "--count must be at least 1");
	if (strcmp(erf, "28") != 0 && strcmp(erf, "21") != 0)
		return fail(STATUS_BAD_INPUT, "--erf is 28 or 21, not '%s'", erf);
	if (strcmp(name, "-") == 0 && isatty(STDOUT_FILENO))
		return fail(STATUS_BAD_INPUT,
			    "a capture is not text; give -w FILE, or pipe it to 'tshark -i -'");

	return fail_with(STATUS_BAD_INPUT, output_refusal(name, "pcap"));
}

static int capture(const struct call *call)
{
	int status = request_send(request_new("status", NULL), NULL);

	if (status)
		return status;

	struct copy copy = { fabric_path(TRACE_FOLDER "/capture-%d", getpid()) };

	unlink(copy.pipe_path);
	mkfifo(copy.pipe_path, 0600);
	copy.pipe = open(copy.pipe_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (copy.pipe < 0) {
		status =
			fail(STATUS_REFUSED, "cannot make %s: %s", copy.pipe_path, strerror(errno));
	} else {
		status = run_capture(call, &copy);
		close(copy.pipe);
	}
	unlink(copy.pipe_path);
	free(copy.pipe_path);
	return status;
}

REGISTER(commands, struct command, capture) = {
	.name = "capture",
	.usage = "[NODE[/PORT]]...",
	.summary = "Capture packets for Wireshark, until interrupted",
	.help = "With nodes or ports, it takes what enters and leaves them. With none, it takes every "
		"packet once, where it is sent. Wireshark decodes 9B packets, but not 16B.",
	.example = "softhfi capture -w host0.pcap host0\n"
		   "softhfi capture sw0/47 | wireshark -k -i -",
	.options = OPTIONS({ "write", 'w', "FILE", "Write here instead of to standard output." },
			   { "count", 'c', "N", "Stop after N packets." },
			   { "erf", 0, "TYPE",
			     "Record type: 28 (default), or 21 for RPC-over-RDMA." }),
	.max_args = ANY_NUMBER,
	.check = check_capture,
	.run = capture,
};

static int check_pcap(const struct call *call)
{
	return check_run_output(call, "pcap", "pcap");
}

static int finish_pcap(const struct call *call)
{
	return option(call, "pcap") ? stop_capture(option(call, "pcap"), true) : STATUS_OK;
}

REGISTER(run_hooks, struct run_hook, pcap) = { .check = check_pcap, .finished = finish_pcap };
