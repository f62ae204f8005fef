/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* softhfi top: the screen. */
#include <curses.h>
#include <poll.h>
#include <signal.h>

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
#define ESCAPE 27
#define DELETE 127
#define ESCAPE_DELAY_MS 50

enum style {
	PLAIN,
	HEADING,
	WARNING,
	ALARM
};

/* What the options and the keys chose. */
struct choice {
	uint64_t interval;
	size_t order;
	char filter[NAME_MAX];
	bool is_typing; /* the filter */
	bool shows_help;
};

#define ORDERS "traffic, out, in, packets, wait, total or name"

#define KEYS_HELP                                                       \
	"  s      sort the busiest links by the next column\n"          \
	"  /      type a filter for names and reasons; Enter ends it\n" \
	"  Esc    clear the filter\n"                                   \
	"  h, ?   help\n"                                               \
	"  q      quit\n"

#define COLUMNS_HELP                                                             \
	"  OUT, IN    bytes a second to and from PEER\n"                         \
	"  PACKETS    in both directions\n"                                      \
	"  WAIT       flit times a second for which packets waited to be sent\n" \
	"             (PortXmitWait); > is towards PEER, and < from it\n"        \
	"  TOTAL      bytes since the counters were cleared\n"                   \
	"  ERRORS     of both ends; the sicker one is named first, and has WORST"

struct screen {
	const struct choice *choice;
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

static void put_busiest(struct screen *screen, const struct link_sample **links, int rows)
{
	put_line(screen, HEADING, NAMES "%9s %9s %8s %10s %8s",
		 NAMES_OF(screen, "BUSIEST LINKS", "PEER"), "OUT", "IN", "PACKETS", "WAIT  ",
		 "TOTAL");
	for (const struct link_sample *link; rows-- > 0 && (link = *links++);) {
		double wait = MAX(link->out_wait_rate, link->in_wait_rate);

		put_line(screen, PLAIN, NAMES "%6sB/s %6sB/s %6s/s %6s/s %c %7sB",
			 NAMES_OF(screen, link->name, link->peer), scaled(link->out_rate).text,
			 scaled(link->in_rate).text, scaled(link->packet_rate).text,
			 scaled(wait).text,
			 wait == 0		     ? ' ' :
			 wait == link->out_wait_rate ? '>' :
						       '<',
			 scaled(link->total).text);
	}
}

static void put_sickest(struct screen *screen, const struct link_sample **links, int rows)
{
	put_line(screen, HEADING, NAMES "%-6s %7s %9s  %s",
		 NAMES_OF(screen, "SICKEST LINKS", "PEER"), "STATE", "ERRORS", "RISING", "WORST");
	for (const struct link_sample *link; rows-- > 0 && (link = *links++);) {
		const struct port_sample *port = link->sicker;

		put_line(screen,
			 link->error_rate > 0 || !strcmp(port->state, "Down") ? ALARM : WARNING,
			 NAMES "%-6s %7s %7s/s  %s", NAMES_OF(screen, port->name, port->peer),
			 port->state, scaled(link->errors).text, scaled(link->error_rate).text,
			 port->trouble ?: "");
	}
}

static bool is_shown(const struct screen *screen, const struct drop_sample *drop)
{
	return strcasestr(drop->where, screen->choice->filter) ||
	       strcasestr(drop->reason, screen->choice->filter);
}

static void put_drops(struct screen *screen, const struct sample *sample, int rows)
{
	uint64_t now = monotonic_ns();

	put_line(screen, HEADING, "%-*s %-24s %7s %7s  %s", screen->name_width, "LATEST DROPS",
		 "REASON", "COUNT", "AGO", "SLID > DLID");
	for (const struct drop_sample *drop = sample->drops;
	     drop < sample->drops + sample->drop_count; drop++)
		if (is_shown(screen, drop) && rows-- > 0)
			put_line(screen, PLAIN, "%-*s %-24s %7s %6.0fs  0x%x > 0x%x",
				 screen->name_width, fit(screen, drop->where).text, drop->reason,
				 scaled(drop->count).text,
				 (double)(now - MIN(drop->time, now)) / NS_PER_S,
				 shown_lid(drop->slid), shown_lid(drop->dlid));
}

static int length_of(const struct link_sample **links)
{
	int length = 0;

	while (links[length])
		length++;
	return length;
}

static void put_choice(struct screen *screen)
{
	const struct choice *choice = screen->choice;

	put_line(screen, PLAIN, "sorted by %s%s%s%s", sample_order_name(choice->order),
		 *choice->filter || choice->is_typing ? ", filter: " : "", choice->filter,
		 choice->is_typing   ? "_" :
		 screen->is_terminal ? "   (s sorts, / filters, h helps, q quits)" :
				       "");
}

/* Each pane has a third of the screen, and the busiest links get what the others leave. */
static void put_sample(struct screen *screen, const struct sample *sample)
{
	const struct choice *choice = screen->choice;
	const struct link_sample **busiest = sample_busiest(sample, choice->filter, choice->order),
				 **sickest = sample_sickest(sample, choice->filter);
	int rows = MAX(screen->lines - FRAME_LINES, PANES);
	int sick = MIN(length_of(sickest), rows / PANES),
	    drops = MIN((int)sample->drop_count, rows / PANES);
	struct json_object *status = sample->status;

	screen->line = 0;
	screen->name_width =
		MIN(MAX((screen->columns - FIXED_COLUMNS) / 2, MIN_NAME_WIDTH), MAX_NAME_WIDTH);
	put_line(screen, PLAIN, "softhfi: %s hosts, %s switches, %s of %s links Active, sm %s",
		 member_text(status, "hosts"), member_text(status, "switches"),
		 member_text(status, "active_links"), member_text(status, "links"),
		 member_text(status, "sm"));
	put_choice(screen);
	put_busiest(screen, busiest, rows - sick - drops);
	put_line(screen, PLAIN, "%s", "");
	put_sickest(screen, sickest, sick);
	put_line(screen, PLAIN, "%s", "");
	put_drops(screen, sample, drops);
	free(busiest);
	free(sickest);
}

static void redraw(const struct sample *sample, const struct choice *choice)
{
	erase();
	if (choice->shows_help) {
		attrset(A_NORMAL);
		mvaddstr(0, 0,
			 "Keys\n" KEYS_HELP "\nColumns\n" COLUMNS_HELP "\n\nAny key goes back.");
	} else {
		put_sample(&(struct screen){ choice, true, 0, LINES, COLS }, sample);
	}
	refresh();
}

static void type_into_filter(struct choice *choice, int key)
{
	size_t length = strlen(choice->filter);

	if (key == '\n' || key == KEY_ENTER) {
		choice->is_typing = false;
	} else if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
		while (length && (choice->filter[--length] & 0xc0) == 0x80)
			;
		choice->filter[length] = '\0';
	} else if (key >= ' ' && key <= UINT8_MAX) {
		snprintf(choice->filter + length, sizeof(choice->filter) - length, "%c", key);
	}
}

/* Returns false if the user quits. */
static bool take_key(struct choice *choice, int key)
{
	if (key == ERR || key == KEY_RESIZE)
		return true;
	if (choice->shows_help) {
		choice->shows_help = false;
	} else if (key == ESCAPE || (key == '/' && !choice->is_typing)) {
		*choice->filter = '\0';
		choice->is_typing = key == '/';
	} else if (choice->is_typing) {
		type_into_filter(choice, key);
	} else if (key == 's') {
		choice->order = sample_order_name(choice->order + 1) ? choice->order + 1 : 0;
	} else {
		choice->shows_help = key == 'h' || key == '?';
		return key != 'q' && key != 'Q';
	}
	return true;
}

/* Returns false if the user quits, or the terminal has gone. */
static bool show_for(const struct sample *sample, struct choice *choice)
{
	uint64_t end = sample->time + choice->interval, now;

	/* Keys are read even if taking the sample used up the interval. */
	do {
		struct pollfd input = { STDIN_FILENO };

		redraw(sample, choice);
		now = monotonic_ns();
		timeout(DIV_ROUND_UP(end - MIN(now, end), NS_PER_MS));
		if (!take_key(choice, getch()) || poll(&input, 1, 0) > 0)
			return false;
	} while (monotonic_ns() < end);
	return true;
}

/* As ncurses installs its handler, a resize would break off a read from the daemon. */
static void restart_calls_after_resize(void)
{
	struct sigaction action;

	sigaction(SIGWINCH, NULL, &action);
	action.sa_flags |= SA_RESTART;
	sigaction(SIGWINCH, &action, NULL);
}

static int run_on_terminal(struct sample *sample, struct choice *choice, char **error)
{
	SCREEN *terminal = newterm(NULL, stdout, stdin);
	int status = STATUS_OK;

	if (!terminal) {
		*error = xasprintf("unknown terminal '%s': set TERM, or use --once",
				   getenv("TERM") ?: "");
		return STATUS_BAD_INPUT;
	}
	restart_calls_after_resize();
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	if (has_colors() && start_color() == OK && use_default_colors() == OK) {
		init_pair(WARNING, COLOR_YELLOW, -1);
		init_pair(ALARM, COLOR_RED, -1);
	}
	while (!status && show_for(sample, choice))
		status = sample_take(sample, error);
	endwin();
	delscreen(terminal);
	return status;
}

static int run_once(struct sample *sample, struct choice *choice, char **error)
{
	struct timespec time = to_timespec(choice->interval);

	nanosleep(&time, NULL);

	int status = sample_take(sample, error);

	if (!status)
		put_sample(&(struct screen){ choice, false, 0, PLAIN_LINES, PLAIN_COLUMNS },
			   sample);
	return status;
}

static int read_choice(const struct call *call, struct choice *choice)
{
	const char *order = option(call, "sort") ?: sample_order_name(0), *name;

	*choice = (struct choice){ 0 };
	snprintf(choice->filter, sizeof(choice->filter), "%s", option(call, "filter") ?: "");
	if (!duration_from_text(option(call, "interval") ?: "1s", &choice->interval) ||
	    choice->interval < SHORTEST_INTERVAL)
		return fail(STATUS_BAD_INPUT, "--interval takes a time from 50ms up, such as 2s");
	for (; (name = sample_order_name(choice->order)); choice->order++)
		if (!strcasecmp(name, order))
			return STATUS_OK;
	return fail(STATUS_BAD_INPUT, "--sort takes " ORDERS ", not '%s'", order);
}

static int check_top(const struct call *call)
{
	struct choice choice;

	return read_choice(call, &choice);
}

static int watch(const struct call *call, struct trace_session *session)
{
	struct sample sample = { .reader = trace_reader_new(session) };
	bool once = option(call, "once") || !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO);
	char *error = NULL;
	struct choice choice;
	int status = read_choice(call, &choice) ?: sample_take(&sample, &error);

	status = status ?: (once ? run_once : run_on_terminal)(&sample, &choice, &error);
	sample_destroy(&sample);
	return error ? fail_with(status, error) : status;
}

static int top(const struct call *call)
{
	return with_trace(call, watch);
}

REGISTER(commands, struct command, top) = {
	.name = "top",
	.summary = "Watch the busiest and the sickest links, and the latest drops",
	.help = "The drops are those of the event softhfi:drop. Without a terminal, one interval is "
		"printed as text. The keys are:\n\n" KEYS_HELP
		"\nThe columns are:\n\n" COLUMNS_HELP,
	.example = "softhfi top\n"
		   "softhfi top --once --interval 200ms --sort wait --filter leaf3",
	.options = OPTIONS({ "interval", 'i', "TIME", "Between two looks. The default is 1s." },
			   { "sort", 's', "COLUMN", "Sort the busiest links by " ORDERS "." },
			   { "filter", 'f', "TEXT", "Only links and drops with this in a name." },
			   { "once", 0, NULL, "Print one interval as text, and end." }),
	.check = check_top,
	.run = top,
};
