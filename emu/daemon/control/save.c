/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The request behind `softhfi save`, and the part of loading that needs the daemon's services. */
#include "emu/common/lines.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/daemon/fault/service.h"
#include "emu/daemon/traffic/traffic.h"
#include "emu/model/saved/saved.h"
#include "hfi/driver/user/user.h"
#include "hfi/driver/verbs/device.h"
#include "hfi/pci/pci.h"

#define PIECE_SIZE (64 << 10)

static char *get_name(struct hfi *hfi)
{
	char usual[sizeof(hfi->name)];

	snprintf(usual, sizeof(usual), "hfi1_%u", hfi->node.unit);
	return strcmp(hfi->name, usual) ? xstrdup(hfi->name) : NULL;
}

static char *get_contexts(struct hfi *hfi)
{
	const struct user_adapter *user = user_adapter_of(hfi);

	return user && user->context_limit != USER_CONTEXTS_DEFAULT ?
		       xasprintf("%u", user->context_limit) :
		       NULL;
}

static char *get_queue_full(struct hfi *hfi)
{
	const struct user_adapter *user = user_adapter_of(hfi);

	return user && user->drop_when_full != hfi->node.model->options.strict ?
		       xstrdup(user->drop_when_full ? "drop" : "hold") :
		       NULL;
}

static char *get_tid_rdma(struct hfi *hfi)
{
	bool usual = hfi->node.model->options.tid_rdma;

	return kernel_of(hfi)->verbs && verbs_of(hfi)->tid_rdma != usual ?
		       xstrdup(usual ? "off" : "on") :
		       NULL;
}

/* The keys of `softhfi set` that the driver holds. Each gives NULL unless a user has changed it. */
static const struct {
	const char *name;
	char *(*get)(struct hfi *hfi);
} driver_keys[] = {
	{ "name", get_name },
	{ "contexts", get_contexts },
	{ "queue_full", get_queue_full },
	{ "tid_rdma", get_tid_rdma },
};

static struct saved_key *gather_keys(const struct fabric *fabric, size_t *count)
{
	struct saved_key *keys = NULL;

	for (uint32_t i = 0; i < fabric->node_count; i++) {
		if (node_is_switch(fabric->nodes[i]) || node_is_removed(fabric->nodes[i]))
			continue;
		for (size_t key = 0; key < ARRAY_SIZE(driver_keys); key++) {
			char *value = driver_keys[key].get(hfi_of(fabric->nodes[i]));

			if (value)
				APPEND(keys, *count,
				       (struct saved_key){ driver_keys[key].name, value, i });
		}
	}
	return keys;
}

static void write_file(struct daemon *daemon, struct page *page)
{
	struct save_extras extras = { .traffic = traffic_is_on(daemon) };
	char *flows;
	size_t size;
	FILE *out = must_have(open_memstream(&flows, &size));
	struct saved_key *keys = gather_keys(daemon->fabric, &extras.key_count);

	traffic_write(daemon, out);
	extras.flows = must_have(fclose(out) ? NULL : flows);
	extras.keys = keys;
	saved_write(page, daemon->fabric->faults, &extras);
	while (extras.key_count)
		free((char *)keys[--extras.key_count].value);
	free(keys);
	free(flows);
}

static bool can_save(struct request *request)
{
	const struct fabric *fabric = request->daemon->fabric;
	bool has_nodes = false;

	if (request->daemon->udp)
		return request_refuse(request,
				      "each part of a distributed fabric knows only its own nodes' "
				      "state, so it cannot be saved; start it whole");
	for (size_t i = 0; i < fabric->node_count; i++) {
		if (pci_of(fabric->nodes[i]))
			return request_refuse(request,
					      "%s is a guest, whose state lies in its own kernel "
					      "and cannot be saved",
					      fabric->nodes[i]->name);
		has_nodes |= !node_is_removed(fabric->nodes[i]);
	}
	return has_nodes || request_refuse(request, "the fabric has no nodes left to save");
}

static bool send_piece(struct request *request)
{
	const struct page *page = request->state;
	size_t start = request->steps * PIECE_SIZE, size = MIN(PIECE_SIZE, page->size - start);

	json_object_array_add(request->result,
			      json_object_new_string_len(page->text + start, size));
	return start + size < page->size;
}

static void free_text(struct request *request)
{
	free(((struct page *)request->state)->text);
}

/* The file must show one instant, so it is made in one go, with the clock stopped. */
static void handle_save(struct request *request)
{
	struct daemon *daemon = request->daemon;
	bool was_paused = daemon_is_paused(daemon);

	if (!can_save(request))
		return;

	struct page *page = request->state = xcalloc(1, sizeof(*page));

	request->release = free_text;
	daemon_pause(daemon, true);
	write_file(daemon, page);
	daemon_pause(daemon, was_paused);
	if (page->size > TEXT_MAX_SIZE)
		request_refuse(request, "the file would be above 1 GiB, and too large to load");
	request->result = json_object_new_array();
	request->step = send_piece;
}

REGISTER(control_commands, struct control_command, save) = { "save", handle_save };

static int check_options(struct daemon *daemon)
{
	static const char *const refusals[][2] = {
		{ "placement", "its parts would not agree on what a manager has programmed" },
		{ "guest", "a guest's kernel sets up its adapter afresh" },
		{ "extended-lids", "it keeps the LIDs that it has" },
	};

	for (size_t i = 0; daemon->topology->saved && i < ARRAY_SIZE(refusals); i++)
		if (options_get(&daemon->options, refusals[i][0]))
			return daemon_fail(STATUS_BAD_INPUT,
					   "a saved fabric cannot start with --%s: %s; "
					   "'softhfi topo convert' gives its cables alone",
					   refusals[i][0], refusals[i][1]);
	return 0;
}

DAEMON_HOOK(saved_options) = { PHASE_TRACING, check_options };

static bool is_driver_key(const char *name)
{
	for (size_t key = 0; key < ARRAY_SIZE(driver_keys); key++)
		if (!strcmp(driver_keys[key].name, name))
			return true;
	return false;
}

/* Returns NULL, or a message to free. */
static char *set_key(struct daemon *daemon, const struct saved_key *key)
{
	if (!is_driver_key(key->key))
		return xasprintf("a saved fabric has no key '%s'", key->key);

	struct json_object *words = json_object_new_object();

	row_text(words, "command", "set");
	row_text(words, "target", "0x%016jx", (uintmax_t)daemon->fabric->nodes[key->node]->guid);
	row_text(words, "key", "%s", key->key);
	row_text(words, "value", "%s", key->value);

	const char *line = json_object_to_json_string(words);
	struct request *request = control_begin(daemon, line, strlen(line));
	char *error = request->error ? xstrdup(request->error) : NULL;

	control_end(request);
	json_object_put(words);
	return error;
}

static int fail_at(const struct saved *saved, unsigned int line, char *error)
{
	return error ? daemon_fail_with(STATUS_BAD_INPUT, text_placed(saved->source, line, error)) :
		       0;
}

/* Each flow stands on the line that it has in the file, for messages. */
static int resume_flows(struct daemon *daemon, const struct saved *saved)
{
	struct page lines = { 0 };
	unsigned int line = 1;

	for (size_t i = 0; i < saved->flow_count; i++) {
		for (; line < saved->flows[i].line; line++)
			page_put(&lines, "\n");
		page_put(&lines, saved->flows[i].words);
	}

	char *error = lines.text ? traffic_read(daemon, saved->source, lines.text, true) : NULL;
	int status = daemon_fail_with(STATUS_BAD_INPUT, error);

	free(lines.text);
	if (!status && saved->header.traffic)
		traffic_turn_on(daemon);
	return status;
}

static int resume_services(struct daemon *daemon)
{
	const struct saved *saved = daemon->topology->saved;
	int status = 0;

	if (!saved)
		return 0;
	saved_free_ports(daemon->topology);
	for (size_t i = 0; !status && i < saved->key_count; i++)
		status = fail_at(saved, saved->keys[i].line, set_key(daemon, &saved->keys[i]));
	for (size_t i = 0; !status && i < saved->fault_count; i++)
		status = fail_at(saved, saved->faults[i].line,
				 fault_resume(daemon->fabric->faults, &saved->faults[i]));
	faults_intercept_if_needed(daemon);
	return status ?: resume_flows(daemon, saved);
}

DAEMON_HOOK(saved_services) = { PHASE_DEVICES, resume_services };
