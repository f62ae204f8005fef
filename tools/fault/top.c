/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* softhfi top: the screen. */
#include <curses.h>
#include <poll.h>

#include "emu/common/fault/spec.h"
#include "tools/fault/sample.h"
#include "tools/fault/units.h"
#include "tools/trace/trace.h"
#include "trace/base/escape.h"
#include "trace/base/monotonic.h"

#define SHORTEST_INTERVAL (50 * NS_PER_MS)
#define PLAIN_LINES 36
#define PLAIN_COLUMNS 100
#define FIXED_COLUMNS 50 /* beside the two names */
#define MIN_NAME_WIDTH 13
#define MAX_NAME_WIDTH 32
#define PANES 3
#define FRAME_LINES (1 + 2 * PANES) /* the title, and each pane's gap and heading */

enum style {
	PLAIN,
	HEADING,
	WARNING,
	ALARM
};

struct screen {
	bool is_terminal;
	int line, lines, columns;
	int name_width;
};

PRINTF_LIKE(3, 4)
static void put_line(struct screen *screen, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *raw = xvasprintf(format, arguments), *text = trace_escape_copy(raw);
	va_end(arguments);
	if (!screen->is_terminal) {
		puts(text);
	} else if (screen->line < screen->lines) {
		attrset(style == HEADING ? A_REVERSE : COLOR_PAIR(style));
		mvprintw(screen->line++, 0, "%-*.*s", screen->columns, screen->columns, text);
	}
	free(text);
	free(raw);
}

struct cell {
	char text[MAX_NAME_WIDTH + 1];
};

/* A long name keeps its end, where the port number is. */
static struct cell fit(const struct screen *screen, const char *name)
{
	int excess = (int)strlen(name) - screen->name_width;
	struct cell cell;

	name += excess > 0 ? excess + 1 : 0;
	while ((*name & 0xc0) == 0x80)
		name++;
	snprintf(cell.text, sizeof(cell.text), "%s%.*s", excess > 0 ? "<" : "",
		 MAX_NAME_WIDTH - (excess > 0), name);
	return cell;
}

/* The permissive LID is shown in its short form. */
static unsigned int shown_lid(uint32_t lid)
{
	return lid == UINT32_MAX ? UINT16_MAX : lid;
}

#define NAMES "%-*s %-*s "
#define NAMES_OF(screen, a, b) \
	(screen)->name_width, fit(screen, a).text, (screen)->name_width, fit(screen, b).text

static void put_busiest(struct screen *screen, const struct port_sample **ports, int rows)
{
	put_line(screen, HEADING, NAMES "%10s %10s %10s %9s",
		 NAMES_OF(screen, "BUSIEST PORTS", "PEER"), "OUT", "IN", "PACKETS", "TOTAL");
	for (const struct port_sample *port; rows-- > 0 && (port = *ports++);)
		put_line(screen, PLAIN, NAMES "%7sB/s %7sB/s %8s/s %8sB",
			 NAMES_OF(screen, port->name, port->peer), scaled(port->xmit_rate).text,
			 scaled(port->rcv_rate).text, scaled(port->packet_rate).text,
			 scaled((double)port->xmit_data + port->rcv_data).text);
}

static void put_sickest(struct screen *screen, const struct port_sample **ports, int rows)
{
	put_line(screen, HEADING, NAMES "%-6s %7s %9s  %s",
		 NAMES_OF(screen, "SICKEST PORTS", "PEER"), "STATE", "ERRORS", "RISING", "WORST");
	for (const struct port_sample *port; rows-- > 0 && (port = *ports++);)
		put_line(screen,
			 port->error_rate > 0 || !strcmp(port->state, "Down") ? ALARM : WARNING,
			 NAMES "%-6s %7s %7s/s  %s", NAMES_OF(screen, port->name, port->peer),
			 port->state, scaled(port->errors).text, scaled(port->error_rate).text,
			 port->trouble ?: "");
}

static void put_drops(struct screen *screen, const struct sample *sample, int rows)
{
	uint64_t now = monotonic_ns();

	put_line(screen, HEADING, "%-*s %-24s %7s %7s  %s", screen->name_width, "LATEST DROPS",
		 "REASON", "COUNT", "AGO", "SLID > DLID");
	for (const struct drop_sample *drop = sample->drops;
	     rows-- > 0 && drop < sample->drops + sample->drop_count; drop++)
		put_line(screen, PLAIN, "%-*s %-24s %7s %6.0fs  0x%x > 0x%x", screen->name_width,
			 fit(screen, drop->where).text, drop->reason, scaled(drop->count).text,
			 (double)(now - MIN(drop->time, now)) / NS_PER_S, shown_lid(drop->slid),
			 shown_lid(drop->dlid));
}

static int length_of(const struct port_sample **ports)
{
	int length = 0;

	while (ports[length])
		length++;
	return length;
}

/* Each pane has a third of the screen, and the busiest ports get what the others leave. */
static void put_sample(struct screen *screen, const struct sample *sample)
{
	const struct port_sample **busiest = sample_busiest(sample),
				 **sickest = sample_sickest(sample);
	int rows = MAX(screen->lines - FRAME_LINES, PANES);
	int sick = MIN(length_of(sickest), rows / PANES),
	    drops = MIN((int)sample->drop_count, rows / PANES);
	struct json_object *status = sample->status;

	screen->line = 0;
	screen->name_width =
		MIN(MAX((screen->columns - FIXED_COLUMNS) / 2, MIN_NAME_WIDTH), MAX_NAME_WIDTH);
	put_line(screen, PLAIN, "softhfi: %s hosts, %s switches, %s of %s links Active, sm %s%s",
		 member_text(status, "hosts"), member_text(status, "switches"),
		 member_text(status, "active_links"), member_text(status, "links"),
		 member_text(status, "sm"), screen->is_terminal ? "   (q quits)" : "");
	put_line(screen, PLAIN, "%s", "");
	put_busiest(screen, busiest, rows - sick - drops);
	put_line(screen, PLAIN, "%s", "");
	put_sickest(screen, sickest, sick);
	put_line(screen, PLAIN, "%s", "");
	put_drops(screen, sample, drops);
	free(busiest);
	free(sickest);
}

static void redraw(const struct sample *sample)
{
	erase();
	put_sample(&(struct screen){ true, 0, LINES, COLS }, sample);
	refresh();
}

/* Returns false if the user quits, or the terminal has gone. */
static bool show_for(const struct sample *sample, uint64_t interval)
{
	for (uint64_t now; (now = monotonic_ns()) < sample->time + interval;) {
		struct pollfd input = { STDIN_FILENO };

		redraw(sample);
		timeout(DIV_ROUND_UP(sample->time + interval - now, NS_PER_MS));

		int key = getch();

		if (key == 'q' || key == 'Q' || poll(&input, 1, 0) > 0)
			return false;
	}
	return true;
}

static int run_on_terminal(struct sample *sample, uint64_t interval, char **error)
{
	SCREEN *terminal = newterm(NULL, stdout, stdin);
	int status = STATUS_OK;

	if (!terminal) {
		*error = xasprintf("unknown terminal '%s': set TERM, or use --once",
				   getenv("TERM") ?: "");
		return STATUS_BAD_INPUT;
	}
	cbreak();
	noecho();
	curs_set(0);
	if (has_colors() && start_color() == OK && use_default_colors() == OK) {
		init_pair(WARNING, COLOR_YELLOW, -1);
		init_pair(ALARM, COLOR_RED, -1);
	}
	while (!status && (redraw(sample), show_for(sample, interval)))
		status = sample_take(sample, error);
	endwin();
	delscreen(terminal);
	return status;
}

static int run_once(struct sample *sample, uint64_t interval, char **error)
{
	struct timespec time = to_timespec(interval);

	nanosleep(&time, NULL);

	int status = sample_take(sample, error);

	if (!status)
		put_sample(&(struct screen){ false, 0, PLAIN_LINES, PLAIN_COLUMNS }, sample);
	return status;
}

static uint64_t interval_of(const struct call *call)
{
	uint64_t interval;

	return duration_from_text(option(call, "interval") ?: "1s", &interval) ? interval : 0;
}

static int check_top(const struct call *call)
{
	if (interval_of(call) >= SHORTEST_INTERVAL)
		return STATUS_OK;
	return fail(STATUS_BAD_INPUT, "--interval takes a time from 50ms up, such as 2s");
}

static int watch(const struct call *call, struct trace_session *session)
{
	struct sample sample = { .reader = trace_reader_new(session) };
	bool once = option(call, "once") || !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO);
	char *error = NULL;
	int status = sample_take(&sample, &error);

	status = status ?: (once ? run_once : run_on_terminal)(&sample, interval_of(call), &error);
	sample_destroy(&sample);
	return status ? fail_with(status, error) : STATUS_OK;
}

static int top(const struct call *call)
{
	return with_trace(call, watch);
}

REGISTER(commands, struct command, top) = {
	.name = "top",
	.summary = "Watch the busiest and the sickest ports, and the latest drops",
	.help = "The drops are those of the event softhfi:drop. Without a terminal, one interval is "
		"printed as text.",
	.example = "softhfi top\n"
		   "softhfi top --once --interval 200ms",
	.options = OPTIONS({ "interval", 'i', "TIME", "Between two looks. The default is 1s." },
			   { "once", 0, NULL, "Print one interval as text, and end." }),
	.check = check_top,
	.run = top,
};
