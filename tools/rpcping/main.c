// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <err.h>

#include "emu/common/options/options.h"
#include "emu/common/text.h"
#include "tools/rpcping/link.h"
#include "tools/rpcping/rpcping.h"

#define DEFAULT_PORT 20049 /* nfsrdma */
#define MAX_SECONDS 86400
#define SERVER_OPTIONS 3 /* the first in the table */

static const struct option_spec specs[] = {
	{ "server", 's', NULL, "serve until interrupted" },
	{ "address", 'a', "ADDRESS", "serve on this address only" },
	{ "port", 'p', "PORT", "RDMA CM port (default 20049)" },
	{ "count", 'c', "COUNT", "calls to make; 0 goes on until interrupted (default 5)" },
	{ "size", 0, "BYTES", "echo this much data, instead of calling NFS NULL" },
	{ "callbacks", 0, "N", "have the server call CB_NULL this many times" },
	{ "depth", 'd', "N", "calls in flight, as far as credits allow (default 1)" },
	{ "interval", 'i', "SECONDS", "pause between calls (default 0)" },
	{ "timeout", 'W', "SECONDS", "how long to wait for the server (default 10)" },
	{ "quiet", 'q', NULL, "print only the summary" },
	{ "help", 'h', NULL, "print this text" },
	{ "version", 'V', NULL, "print the version" },
};

static struct options given;

static int print_help(void)
{
	puts("Usage: softhfi-rpcping -s [-a ADDRESS] [-p PORT]\n"
	     "       softhfi-rpcping ADDRESS [OPTION]...\n"
	     "Ping with RPC-over-RDMA, and have the server call back over the same connection.\n");
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		option_print(&specs[i], 16);
	return puts("\nExample:\n"
		    "  softhfi exec -n host0 -- softhfi-rpcping -s &\n"
		    "  softhfi exec -n host1 -- softhfi-rpcping 127.77.0.1 -c 3 --callbacks 2") < 0;
}

static uint32_t number(const char *name, uint32_t lowest, uint32_t highest, uint32_t usual)
{
	const char *text = options_get(&given, name);
	uint64_t value = usual;

	if (text && (!number_from_text(text, highest, &value) || value < lowest))
		errx(EXIT_USAGE, "--%s takes a number from %u to %u, not '%s'", name, lowest,
		     highest, text);
	return value;
}

static uint64_t duration(const char *name, double lowest, const char *usual)
{
	const char *text = options_get(&given, name) ?: usual;
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end || !(seconds >= lowest && seconds <= MAX_SECONDS))
		errx(EXIT_USAGE, "--%s takes seconds from %g to %d, not '%s'", name, lowest,
		     MAX_SECONDS, text);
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

static void parse_arguments(int argc, char **argv)
{
	struct option_list known = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		option_list_add(&known, &specs[i]);

	char *error = options_parse(&given, &known, "softhfi-rpcping", false, argc, argv);

	free(known.specs);
	if (error)
		errx(EXIT_USAGE, "%s", error);
}

static bool has_client_option(void)
{
	for (size_t i = 0; i < given.count; i++)
		if (given.values[i].spec >= specs + SERVER_OPTIONS)
			return true;
	return false;
}

int main(int argc, char **argv)
{
	parse_arguments(argc, argv);
	if (options_get(&given, "help"))
		return print_help();
	if (options_get(&given, "version"))
		return puts("softhfi-rpcping " SOFTHFI_VERSION) < 0;

	bool server = options_get(&given, "server");
	const char *own_address = options_get(&given, "address");
	uint16_t port = number("port", 1, UINT16_MAX, DEFAULT_PORT);
	struct settings settings = {
		.count = number("count", 0, UINT32_MAX, 5),
		.size = number("size", 0, RPCRDMA_MAX_DATA, 0),
		.callbacks = number("callbacks", 0, UINT32_MAX, 0),
		.depth = number("depth", 1, FORWARD_CREDITS, 1),
		.interval_ns = duration("interval", 0, "0"),
		.timeout_ns = duration("timeout", 0.001, "10"),
		.echo = options_get(&given, "size"),
		.quiet = options_get(&given, "quiet"),
	};

	if (server && (has_client_option() || given.arg_count))
		errx(EXIT_USAGE, "the server takes only -a and -p; see --help");
	if (!server && (own_address || given.arg_count != 1))
		errx(EXIT_USAGE, "give the server's address, or -s to be the server; see --help");
	setlinebuf(stdout);
	look_up(&settings.address, server ? own_address ?: "0.0.0.0" : given.args[0], port);
	return server ? run_server(&settings) : run_client(&settings);
}
