// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* How users see and set user contexts: sysfs, `show contexts|tids` and `set`. */
#include <inttypes.h>

#include "emu/abi/hfi1.h"
#include "emu/daemon/control/control.h"
#include "emu/dev/hfi1/file.h"
#include "emu/dev/sysfs/sysfs.h"

static void describe(const struct sysfs_adapter *sysfs)
{
	const struct user_adapter *adapter = user_adapter_of(hfi_of(sysfs->node));
	unsigned int limit = adapter ? adapter->context_limit : USER_CONTEXTS_DEFAULT;

	sysfs_file(&sysfs->device, "nctxts", "%u", limit);
	sysfs_file(&sysfs->device, "nfreectxts", "%u",
		   limit - (adapter ? adapter->context_count : 0));
	sysfs_char_device(&sysfs->pci, "hfi1_user", sysfs->name, HFI1_DEVICE_MAJOR, sysfs->unit);
}

/* Where the shim keeps MPI's segments. */
static void describe_host(const struct sysfs_host *host)
{
	sysfs_mkdir(&host->root, "dev/shm");
}

REGISTER(sysfs_contributors, struct sysfs_contributor, hfi1) = {
	.host = describe_host,
	.adapter = describe,
};

static void list_files(struct table *table, struct node *node,
		       void (*list)(struct table *table, const struct user_file *file))
{
	const struct user_adapter *adapter =
		node_is_switch(node) ? NULL : user_adapter_of(hfi_of(node));

	for (size_t i = 0; adapter && i < ARRAY_SIZE(adapter->contexts); i++)
		if (adapter->contexts[i])
			for_each_sharer(adapter->contexts[i], file)
				list(table, file);
}

static void start_row(struct table *table, const struct user_file *file)
{
	table_row(table);
	table_number(table, "context", file->context->number);
	table_number(table, "subcontext", file->subcontext);
	table_number(table, "pid", file->pid);
}

static void list_context(struct table *table, const struct user_file *file)
{
	static const char *const states[] = {
		[SEND_RUNNING] = "running",
		[SEND_HALTED] = "halted",
		[SEND_FROZEN] = "frozen",
	};
	const struct user_context *context = file->context;

	start_row(table, file);
	table_text(table, "state", "%s", states[context->send.state]);
	table_text(table, "jkey", "0x%04x", context->job_key);
	if (context->send.has_pkey)
		table_text(table, "pkey", "0x%04x", context->send.pkey);
	table_number(table, "sent", context->sent);
	table_number(table, "received", context->rcv.received);
	table_number(table, "held_bytes", context->rcv.waiting.bytes);
	table_number(table, "tids", file->tids->used);
}

static void list_contexts(struct table *table, struct daemon *daemon, struct node *node)
{
	list_files(table, node, list_context);
}

REGISTER(control_tables, struct control_table, contexts) = { "contexts", list_contexts };

static void list_entries(struct table *table, const struct user_file *file)
{
	for (unsigned int index = 0; index < TID_ENTRIES; index++) {
		const struct tid_entry *entry = &file->context->tids.entries[index];

		if (file->context->tid_owners[index] != file)
			continue;
		start_row(table, file);
		table_number(table, "entry", index);
		table_text(table, "tid", "0x%08x", tid_word_make(index, entry->pages));
		table_text(table, "address", "0x%" PRIx64, entry->address);
		table_number(table, "pages", entry->pages);
		table_bool(table, "valid", entry->memory);
	}
}

static void list_tids(struct table *table, struct daemon *daemon, struct node *node)
{
	list_files(table, node, list_entries);
}

REGISTER(control_tables, struct control_table, tids) = { "tids", list_tids };

static void set_contexts(const struct setting *setting)
{
	struct user_adapter *adapter = hfi1_adapter(setting->node);
	uint64_t count;

	if (!setting_number(setting, USER_CONTEXTS_MAX, &count))
		return;
	if (count < adapter->context_count) {
		request_refuse(setting->request, "%s has %u contexts in use; close some first",
			       setting->node->name, adapter->context_count);
		return;
	}
	adapter->context_limit = count;
	sysfs_refresh(setting->request->daemon, setting->node);
}

REGISTER(control_keys, struct control_key, contexts) = {
	.name = "contexts",
	.values = "N",
	.help = "How many user contexts the adapter has",
	.set = set_contexts,
	.of_adapter = true,
};

static void set_queue_full(const struct setting *setting)
{
	struct user_adapter *adapter = hfi1_adapter(setting->node);
	bool drop = !strcmp(setting->value, "drop");

	if (drop || !strcmp(setting->value, "hold"))
		adapter->drop_when_full = drop;
	else
		request_invalid(setting->request, "queue_full is hold or drop, not '%s'",
				setting->value);
}

REGISTER(control_keys, struct control_key, queue_full) = {
	.name = "queue_full",
	.values = "hold|drop",
	.help = "What user contexts opened from now on do with packets when a queue is full",
	.set = set_queue_full,
	.of_adapter = true,
};
