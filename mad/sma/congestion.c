// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Congestion control: its settings and logs. */
#include "mad/sma/congestion.h"
#include "mad/sma/attribute.h"

enum {
	ATTRIBUTE_INFO = 0x8b,
	ATTRIBUTE_SWITCH_LOG = 0x8c,
	ATTRIBUTE_SWITCH_SETTING = 0x8d,
	ATTRIBUTE_PORT_SETTING = 0x8e,
	ATTRIBUTE_ADAPTER_LOG = 0x8f,
	ATTRIBUTE_ADAPTER_SETTING = 0x90,
	ATTRIBUTE_TABLE = 0x91,
};

#define LOG_ENTRIES 96
#define LOG_ENTRY_SIZE 16
#define SIZE_OF(setting) sizeof((struct congestion_settings){}.setting)
#define TABLE_BLOCK_ENTRIES 64
#define TABLE_BLOCK_SIZE (TABLE_BLOCK_ENTRIES * sizeof(uint16_t))
#define TABLE_BLOCKS (SIZE_OF(table) / TABLE_BLOCK_SIZE)
#define CONTROL_BY_SL 1
#define TIME_UNIT 1024 /* nanoseconds */

#define INFO(F, t)                  \
	F(t, table_blocks, 2, 0, 8) \
	F(t, log_entries, 3, 0, 8)
WIRE_LAYOUT(info, 4, INFO);

#define LOG_HEADER(F, t)       \
	F(t, type, 0, 0, 8)    \
	F(t, events, 2, 0, 16) \
	F(t, time, 4, 0, 32)
WIRE_LAYOUT(log, 8, LOG_HEADER);

#define SWITCH_EVENT(F, t)   \
	F(t, slid, 0, 0, 32) \
	F(t, dlid, 4, 0, 32) \
	F(t, sc, 8, 0, 5)
WIRE_LAYOUT(switch_event, LOG_ENTRY_SIZE, SWITCH_EVENT);

#define ADAPTER_EVENT(F, t) \
	F(t, sl, 6, 0, 5)   \
	F(t, remote_lid, 8, 0, 32)
WIRE_LAYOUT(adapter_event, LOG_ENTRY_SIZE, ADAPTER_EVENT);

#define ANY_EVENT(F, t) F(t, time, 12, 0, 32)
WIRE_LAYOUT(any_event, LOG_ENTRY_SIZE, ANY_EVENT);

#define SL_SETTING(F, t)         \
	F(t, increase, 0, 0, 8)  \
	F(t, reserved, 1, 0, 8)  \
	F(t, timer, 2, 0, 16)    \
	F(t, log_index, 4, 0, 8) \
	F(t, least_index, 5, 0, 8)
WIRE_LAYOUT(sl_setting, 6, SL_SETTING);

#define PORT_SETTING(F, t)               \
	F(t, valid, 0, 0, 1)             \
	F(t, is_for_starvation, 0, 1, 1) \
	F(t, threshold, 0, 4, 4)         \
	F(t, least_units, 1, 0, 8)       \
	F(t, rate, 2, 0, 16)
WIRE_LAYOUT(port_setting, SIZE_OF(port), PORT_SETTING);

#define TABLE_ENTRY(F, t)    \
	F(t, shift, 0, 0, 2) \
	F(t, multiplier, 0, 2, 14)
WIRE_LAYOUT(table_entry, 2, TABLE_ENTRY);

#define ADAPTER_SETTING(F, t)   \
	F(t, control, 4, 0, 16) \
	F(t, sls, 6, 0, 1536)
WIRE_LAYOUT(adapter_setting, SIZE_OF(adapter), ADAPTER_SETTING);

#define SWITCH_SETTING(F, t)        \
	F(t, valid_parts, 0, 0, 32) \
	F(t, victims, 4, 0, 256)    \
	F(t, threshold, 68, 0, 4)   \
	F(t, least_units, 69, 0, 8) \
	F(t, rate, 74, 0, 16)
WIRE_LAYOUT(switch_setting, SIZE_OF(whole_switch), SWITCH_SETTING);

#define TABLE_HEADER(F, t) F(t, limit, 0, 0, 16)
WIRE_LAYOUT(table, 2, TABLE_HEADER);

struct congestion {
	struct congestion_settings settings;
	struct congestion_log {
		uint16_t events; /* since it was last read, like `map` */
		uint8_t map[PORT_MASK_SIZE]; /* of ports, or of SLs */
		uint8_t oldest;
		uint8_t entries[LOG_ENTRIES][LOG_ENTRY_SIZE];
	} log;
};

static const struct congestion_settings unwritten;

static const struct congestion_settings *settings_of(const struct port *port)
{
	return port->extras && port->extras->congestion ? &port->extras->congestion->settings :
							  &unwritten;
}

static struct congestion *own_congestion(struct port *port)
{
	struct congestion **own = &port_extras(port)->congestion;

	if (!*own)
		*own = xcalloc(1, sizeof(**own));
	return *own;
}

bool congestion_get_settings(const struct port *port, struct congestion_settings *settings)
{
	if (settings_of(port) == &unwritten)
		return false;
	*settings = *settings_of(port);
	return true;
}

void congestion_put_settings(struct port *port, const struct congestion_settings *settings)
{
	own_congestion(port)->settings = *settings;
}

static void get_info(const struct smp *smp, uint8_t *data)
{
	const struct node *node = smp_node(smp);

	info_set_table_blocks(data,
			      !node_is_switch(node) || node->enhanced_port0 ? TABLE_BLOCKS : 0);
	info_set_log_entries(data, LOG_ENTRIES);
}

SMA_ATTRIBUTE(info) = { .id = ATTRIBUTE_INFO, .opa = { info_size, select_any, get_info } };

static void get_log(const struct smp *smp, uint8_t type, size_t map_size, uint8_t *data)
{
	log_set_type(data, type);
	log_set_time(data, smp_node(smp)->model->now / TIME_UNIT);
	if (settings_of(smp->port) == &unwritten)
		return;

	struct congestion_log *log = &own_congestion(smp->port)->log;
	uint8_t *entries = mempcpy(data + log_size, log->map, map_size);

	log_set_events(data, log->events);
	for (size_t i = 0; i < LOG_ENTRIES; i++)
		memcpy(entries + i * LOG_ENTRY_SIZE, log->entries[(log->oldest + i) % LOG_ENTRIES],
		       LOG_ENTRY_SIZE);
	log->events = 0;
	memset(log->map, 0, sizeof(log->map));
}

static void get_switch_log(const struct smp *smp, uint8_t *data)
{
	get_log(smp, 1, PORT_MASK_SIZE, data);
}

static void get_adapter_log(const struct smp *smp, uint8_t *data)
{
	get_log(smp, 2, SC_COUNT / 8, data);
}

/* Sets a bit of a byte of the map, and gives the new entry. */
static uint8_t *log_event(struct port *port, size_t byte, unsigned int bit)
{
	struct congestion_log *log = &own_congestion(end_port(port))->log;
	uint8_t *entry = log->entries[log->oldest];

	log->events += log->events < UINT16_MAX;
	log->map[byte] |= BIT(bit);
	log->oldest = (log->oldest + 1) % LOG_ENTRIES;
	any_event_set_time(entry, port->node->model->now / TIME_UNIT);
	return entry;
}

void congestion_log_mark(struct port *port, uint32_t slid, uint32_t dlid, uint8_t sc)
{
	uint8_t *entry = log_event(port, PORT_MASK_SIZE - 1 - port->number / 8, port->number % 8);

	switch_event_set_slid(entry, slid);
	switch_event_set_dlid(entry, dlid);
	switch_event_set_sc(entry, sc);
}

/* The QPs stay 0, which stands for the whole port. */
void congestion_log_throttle(struct port *port, uint8_t sl, uint32_t remote_lid)
{
	uint8_t *entry = log_event(port, sl / 8, sl % 8);

	adapter_event_set_sl(entry, sl);
	adapter_event_set_remote_lid(entry, remote_lid);
}

/* Between header and entries lies a mask of ports or of SLs. */
SMA_ATTRIBUTE(switch_log) = {
	.id = ATTRIBUTE_SWITCH_LOG,
	.scope = SWITCHES,
	.opa = { log_size + PORT_MASK_SIZE + LOG_ENTRIES * LOG_ENTRY_SIZE, NULL, get_switch_log },
};

SMA_ATTRIBUTE(adapter_log) = {
	.id = ATTRIBUTE_ADAPTER_LOG,
	.scope = ADAPTERS_AND_ENHANCED_PORT0,
	.opa = { log_size + SC_COUNT / 8 + LOG_ENTRIES * LOG_ENTRY_SIZE, NULL, get_adapter_log },
};

static void get_switch_setting(const struct smp *smp, uint8_t *data)
{
	memcpy(data, settings_of(smp->port)->whole_switch, smp->size);
}

static uint16_t set_switch_setting(struct smp *smp, const uint8_t *data)
{
	/* By bit of the control map: victims, credit mask, thresholds, starvation, marking rate. */
	static const struct {
		uint8_t at, size;
	} parts[] = { { 4, 32 }, { 36, 32 }, { 68, 2 }, { 70, 4 }, { 74, 2 } };
	uint8_t *setting = own_congestion(smp->port)->settings.whole_switch;
	uint32_t valid = switch_setting_valid_parts(data);

	switch_setting_set_valid_parts(setting, valid);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (valid & BIT(i))
			memcpy(setting + parts[i].at, data + parts[i].at, parts[i].size);
	return MAD_OK;
}

SMA_ATTRIBUTE(switch_setting) = {
	.id = ATTRIBUTE_SWITCH_SETTING,
	.scope = SWITCHES,
	.opa = { switch_setting_size, NULL, get_switch_setting, set_switch_setting },
};

static void get_port_setting(const struct smp *smp, uint8_t *data)
{
	memcpy(data, settings_of(smp->port)->port, smp->size);
}

static uint16_t set_port_setting(struct smp *smp, const uint8_t *data)
{
	if (port_setting_valid(data))
		memcpy(own_congestion(smp->port)->settings.port, data, smp->size);
	return MAD_OK;
}

SMA_ATTRIBUTE(port_setting) = {
	.id = ATTRIBUTE_PORT_SETTING,
	.scope = SWITCHES,
	.opa = { port_setting_size, select_opa_ports, get_port_setting, set_port_setting },
};

static void get_adapter_setting(const struct smp *smp, uint8_t *data)
{
	memcpy(data, settings_of(smp->port)->adapter, smp->size);
}

static uint16_t set_adapter_setting(struct smp *smp, const uint8_t *data)
{
	uint8_t *setting = own_congestion(smp->port)->settings.adapter;

	memcpy(setting, data, smp->size);
	adapter_setting_set_control(setting, CONTROL_BY_SL); /* hfi1 has no other mode */
	for (size_t at = adapter_setting_sls_at; at < adapter_setting_size; at += sl_setting_size)
		sl_setting_set_reserved(setting + at, 0);
	return MAD_OK;
}

SMA_ATTRIBUTE(adapter_setting) = {
	.id = ATTRIBUTE_ADAPTER_SETTING,
	.scope = ADAPTERS_AND_ENHANCED_PORT0,
	.opa = { adapter_setting_size, select_any, get_adapter_setting, set_adapter_setting },
};

/* The blocks follow one header, so to the dispatcher they are a single block. */
static bool select_table(struct smp *smp)
{
	smp->block = modifier_bits(smp, 0, 8);
	smp->size = table_size + modifier_count(smp) * TABLE_BLOCK_SIZE;
	return modifier_count(smp) && smp->block + modifier_count(smp) <= TABLE_BLOCKS;
}

static void get_table(const struct smp *smp, uint8_t *data)
{
	const struct congestion_settings *settings = settings_of(smp->port);

	table_set_limit(data, settings->table_limit);
	memcpy(data + table_size, settings->table + smp->block * TABLE_BLOCK_SIZE,
	       smp->size - table_size);
}

static uint16_t set_table(struct smp *smp, const uint8_t *data)
{
	uint32_t end = smp->block + modifier_count(smp);

	if (table_limit(data) >= end * TABLE_BLOCK_ENTRIES)
		return MAD_INVALID;

	struct congestion_settings *settings = &own_congestion(smp->port)->settings;

	settings->table_limit = table_limit(data);
	/* hfi1 takes no entry past the limit's place in the last block. */
	size_t ignored = TABLE_BLOCK_ENTRIES - 1 - table_limit(data) % TABLE_BLOCK_ENTRIES;

	memcpy(settings->table + smp->block * TABLE_BLOCK_SIZE, data + table_size,
	       smp->size - table_size - ignored * table_entry_size);
	return MAD_OK;
}

SMA_ATTRIBUTE(table) = {
	.id = ATTRIBUTE_TABLE,
	.scope = ADAPTERS_AND_ENHANCED_PORT0,
	.opa = { table_size, select_table, get_table, set_table },
};

struct marking congestion_marking(const struct port *port)
{
	const uint8_t *all = settings_of(port->node->ports)->whole_switch;
	const uint8_t *own = settings_of(port)->port;
	bool has_own = port_setting_valid(own) && !port_setting_is_for_starvation(own);

	return (struct marking){
		.threshold = has_own ? port_setting_threshold(own) : switch_setting_threshold(all),
		.least_bytes = BUFFER_UNIT * (has_own ? port_setting_least_units(own) :
							switch_setting_least_units(all)),
		.rate = has_own ? port_setting_rate(own) : switch_setting_rate(all),
		.marks_as_victim = port_mask_has(all + switch_setting_victims_at, port->number),
	};
}

struct reaction congestion_reaction(const struct port *port, uint8_t sl)
{
	const struct congestion_settings *settings = settings_of(port);
	const uint8_t *setting =
		settings->adapter + adapter_setting_sls_at + (size_t)sl * sl_setting_size;

	return (struct reaction){
		.increase = sl_setting_increase(setting),
		.timer = sl_setting_timer(setting),
		.least_index = sl_setting_least_index(setting),
		.greatest_index = settings->table_limit,
		.log_index = sl_setting_log_index(setting),
	};
}

uint64_t congestion_delay(const struct port *port, uint16_t index, uint64_t packet_time)
{
	const struct congestion_settings *settings = settings_of(port);
	const uint8_t *entry =
		settings->table + (size_t)MIN(index, settings->table_limit) * table_entry_size;

	return (packet_time >> table_entry_shift(entry)) * table_entry_multiplier(entry);
}
