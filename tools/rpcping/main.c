// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <ctype.h>
#include <err.h>
#include <getopt.h>

#include "tools/rpcping/link.h"
#include "tools/rpcping/rpcping.h"

#define DEFAULT_PORT 20049 /* nfsrdma */
#define MAX_SECONDS 86400

static const char usage[] =
	"Usage: softhfi-rpcping -s [-a ADDRESS] [-p PORT]\n"
	"       softhfi-rpcping ADDRESS [OPTION]...\n"
	"Ping with RPC-over-RDMA, and have the server call back over the same connection.\n"
	"\n"
	"  -s, --server            serve until interrupted\n"
	"  -a, --address ADDRESS   serve on this address only\n"
	"  -p, --port PORT         RDMA CM port (default 20049)\n"
	"  -c, --count COUNT       calls to make; 0 goes on until interrupted (default 5)\n"
	"      --size BYTES        echo this much data, instead of calling NFS NULL\n"
	"      --callbacks N       have the server call CB_NULL this many times\n"
	"  -d, --depth N           calls in flight, as far as credits allow (default 1)\n"
	"  -i, --interval SECONDS  pause between calls (default 0)\n"
	"  -W, --timeout SECONDS   how long to wait for the server (default 10)\n"
	"  -q, --quiet             print only the summary\n"
	"  -h, --help              print this text\n"
	"  -V, --version           print the version\n"
	"\n"
	"Example:\n"
	"  softhfi exec -n host0 -- softhfi-rpcping -s &\n"
	"  softhfi exec -n host1 -- softhfi-rpcping 127.77.0.1 -c 3 --callbacks 2\n";

static const struct option long_options[] = {
	{ "server", no_argument, NULL, 's' },
	{ "address", required_argument, NULL, 'a' },
	{ "port", required_argument, NULL, 'p' },
	{ "count", required_argument, NULL, 'c' },
	{ "size", required_argument, NULL, 'S' },
	{ "callbacks", required_argument, NULL, 'B' },
	{ "depth", required_argument, NULL, 'd' },
	{ "interval", required_argument, NULL, 'i' },
	{ "timeout", required_argument, NULL, 'W' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{},
};

static uint32_t number(const char *option, uint32_t lowest, uint32_t highest)
{
	char *end;
	unsigned long long value = strtoull(optarg, &end, 10);

	if (!isdigit((unsigned char)*optarg) || *end || value < lowest || value > highest)
		errx(EXIT_USAGE, "--%s takes a number from %u to %u, not '%s'", option, lowest,
		     highest, optarg);
	return value;
}

static uint64_t duration(const char *option, double lowest)
{
	char *end;
	double seconds = strtod(optarg, &end);

	if (end == optarg || *end || !(seconds >= lowest && seconds <= MAX_SECONDS))
		errx(EXIT_USAGE, "--%s takes seconds from %g to %d, not '%s'", option, lowest,
		     MAX_SECONDS, optarg);
	return seconds * NS_PER_S;
}

static void look_up(struct sockaddr_storage *address, const char *name, uint16_t port)
{
	char service[sizeof("65535")];
	struct addrinfo *found;

	snprintf(service, sizeof(service), "%u", port);

	int error = getaddrinfo(name, service, NULL, &found);

	if (error)
		errx(EXIT_USAGE, "'%s' is not an address: %s", name, gai_strerror(error));
	memcpy(address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
}

static bool parse_client_option(struct options *options, int option)
{
	switch (option) {
	case 'c':
		options->count = number("count", 0, UINT32_MAX);
		return true;
	case 'S':
		options->size = number("size", 0, RPCRDMA_MAX_DATA);
		options->echo = true;
		return true;
	case 'B':
		options->callbacks = number("callbacks", 0, UINT32_MAX);
		return true;
	case 'd':
		options->depth = number("depth", 1, FORWARD_CREDITS);
		return true;
	case 'i':
		options->interval_ns = duration("interval", 0);
		return true;
	case 'W':
		options->timeout_ns = duration("timeout", 0.001);
		return true;
	case 'q':
		options->quiet = true;
		return true;
	default:
		return false;
	}
}

int main(int argc, char **argv)
{
	struct options options = { .count = 5, .depth = 1, .timeout_ns = 10 * NS_PER_S };
	bool server = false, client = false;
	const char *own_address = NULL;
	uint16_t port = DEFAULT_PORT;
	int option;

	while ((option = getopt_long(argc, argv, "sa:p:c:d:i:W:qhV", long_options, NULL)) != -1) {
		if (option == 's')
			server = true;
		else if (option == 'a')
			own_address = optarg;
		else if (option == 'p')
			port = number("port", 1, UINT16_MAX);
		else if (option == 'h')
			return fputs(usage, stdout) < 0;
		else if (option == 'V')
			return puts("softhfi-rpcping " SOFTHFI_VERSION) < 0;
		else if (parse_client_option(&options, option))
			client = true;
		else
			errx(EXIT_USAGE, "see --help");
	}
	if (server && (client || optind < argc))
		errx(EXIT_USAGE, "the server takes only -a and -p; see --help");
	if (!server && (own_address || optind != argc - 1))
		errx(EXIT_USAGE, "give the server's address, or -s to be the server; see --help");

	setlinebuf(stdout);
	look_up(&options.address, server ? own_address ?: "0.0.0.0" : argv[optind], port);
	return server ? run_server(&options) : run_client(&options);
}
