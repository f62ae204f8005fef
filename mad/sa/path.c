// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/sa/path.h"

#include <errno.h>

#include "mad/core/pkey.h"

/* 134 ms, so that a reliable connection bears a stall of two seconds. */
#define STATIC_LIFETIME 15

/* Bits of the component mask. */
enum {
	BY_SERVICE_ID = BIT(0) | BIT(1),
	BY_DGID = BIT(2),
	BY_SGID = BIT(3),
	BY_TRAFFIC_CLASS = BIT(10),
	BY_REVERSIBLE = BIT(11),
	BY_PATH_COUNT = BIT(12),
	BY_PKEY = BIT(13),
	BY_QOS_CLASS = BIT(14),
};

/* By code. */
static const uint32_t rate_mbps[] = { 0,      0,      2500,   10000, 30000, 5000,   20000,  40000,
				      60000,  80000,  120000, 14000, 56000, 112000, 168000, 25000,
				      100000, 200000, 300000, 28000, 50000, 400000, 600000 };

static uint8_t rate_code(uint32_t mbps)
{
	uint8_t best = 0;

	for (size_t code = 0; code < ARRAY_SIZE(rate_mbps); code++)
		if (rate_mbps[code] <= mbps && rate_mbps[code] > rate_mbps[best])
			best = code;
	return best;
}

void path_set_static(struct path *path, const struct port *port, const struct static_path *found)
{
	path->slid = port->lid;
	path->dlid = found->dlid;
	path->sl = found->sl;
	path->mtu = mtu_code(found->mtu);
	path->rate = rate_code(found->mbps);
	path->lifetime = STATIC_LIFETIME;
}

struct path path_narrowed(const struct path *path)
{
	struct path narrow = *path;

	if (lid_is_extended(path->slid) || lid_is_extended(path->dlid)) {
		gid_set_interface_id(narrow.sgid, gid_id_for_lid(path->slid));
		gid_set_interface_id(narrow.dgid, gid_id_for_lid(path->dlid));
		narrow.slid = narrow.dlid = 0;
	}
	return narrow;
}

/* Older adapters' GUIDs have the same OUI, but come with a LID. */
void path_widen(struct path *path)
{
	if (!path->dlid && gid_oui(path->dgid) == GID_LID_OUI) {
		path->slid = gid_lid(path->sgid);
		path->dlid = gid_lid(path->dgid);
	}
}

void path_pack(const struct path *wide, uint8_t record[path_record_size])
{
	struct path path = path_narrowed(wide);

	memset(record, 0, path_record_size);
	path_record_set_service_id(record, path.service_id);
	memcpy(record + path_record_dgid_at, path.dgid, GID_SIZE);
	memcpy(record + path_record_sgid_at, path.sgid, GID_SIZE);
	path_record_set_dlid(record, lid_to_16(path.dlid));
	path_record_set_slid(record, path.slid);
	PATH_PROPERTIES(TO_WIRE, path_record, record, &path)
	path_record_set_reversible(record, true);
	path_record_set_lifetime(record, path.lifetime);
	if (path.mtu) {
		path_record_set_mtu_selector(record, SA_SELECTOR_EXACTLY);
		path_record_set_rate_selector(record, SA_SELECTOR_EXACTLY);
		path_record_set_lifetime_selector(record, SA_SELECTOR_EXACTLY);
	}
}

struct path path_unpack(const uint8_t record[path_record_size])
{
	struct path path = {
		.service_id = path_record_service_id(record),
		.slid = path_record_slid(record),
		.dlid = lid_from_16(path_record_dlid(record)),
		.lifetime = path_record_lifetime(record),
	};

	PATH_PROPERTIES(FROM_WIRE, path_record, record, &path)
	memcpy(path.dgid, record + path_record_dgid_at, GID_SIZE);
	memcpy(path.sgid, record + path_record_sgid_at, GID_SIZE);
	path_widen(&path);
	return path;
}

int path_resolve(struct sa_query *query, struct port *port, const struct path *wanted,
		 int qos_class, uint32_t timeout_ms)
{
	struct sa_question question = {
		.method = UMAD_METHOD_GET,
		.attribute = UMAD_SA_ATTR_PATH_REC,
		.component_mask =
			BY_DGID | BY_SGID | BY_PATH_COUNT | BY_PKEY |
			(qos_class < 0 ? BY_TRAFFIC_CLASS : BY_QOS_CLASS) |
			(qos_class == PATH_FOR_DATAGRAMS ? 0 : BY_SERVICE_ID | BY_REVERSIBLE),
		.timeout_ms = timeout_ms,
	};
	struct path path = *wanted;
	struct static_path found = { .pkey = wanted->pkey };
	int error = port->node->ops->resolve(port, wanted->dgid, &found);

	if (!error)
		path_set_static(&path, port, &found);
	path_pack(&path, question.record);
	if (error != -EOPNOTSUPP) {
		sa_answer(query, port, error, question.record);
		return 0;
	}
	path_record_set_path_count(question.record, 1);
	path_record_set_qos_class(question.record, MAX(qos_class, 0));
	return sa_ask(query, port, &question);
}

int partition_index(const struct port *port, uint16_t pkey)
{
	if (!(pkey & PKEY_BASE))
		return -1;

	int full = pkey_find(port, pkey | PKEY_FULL_MEMBER);

	return full >= 0 ? full : pkey_find(port, pkey & PKEY_BASE);
}

bool port_has_gid(const struct port *port, const uint8_t *gid)
{
	return gid_prefix(gid) == port->gid_prefix &&
	       (gid_interface_id(gid) == port->guid ||
		(gid_oui(gid) == GID_LID_OUI && port_has_lid(port, gid_lid(gid))));
}

static uint8_t path_bits(const struct path *path, const struct port *port)
{
	return path->slid & (BIT(port->lmc) - 1);
}

bool path_mad_address(const struct path *path, const struct port *port, struct mad_address *to)
{
	int pkey_index = partition_index(port, path->pkey);

	*to = (struct mad_address){
		.lid = path->dlid,
		.qpn = 1,
		.qkey = MAD_QKEY_GSI,
		.pkey_index = pkey_index,
		.sl = path->sl,
		.path_bits = path_bits(path, port),
		.global = path->hop_limit > 0,
		.hop_limit = path->hop_limit,
		.traffic_class = path->traffic_class,
		.flow_label = path->flow_label,
	};
	memcpy(to->gid, path->dgid, GID_SIZE);
	return pkey_index >= 0;
}

struct ib_uverbs_ah_attr path_user_address(const struct path *path, const struct port *port)
{
	struct ib_uverbs_ah_attr address = {
		.dlid = lid_to_16(path->dlid),
		.sl = path->sl,
		.src_path_bits = path_bits(path, port),
		.static_rate = path->rate,
		.port_num = port->number,
	};

	if (lid_is_extended(path->dlid)) {
		address.is_global = true;
		address.grh.hop_limit = 1;
		gid_make(address.grh.dgid, port->gid_prefix, gid_id_for_lid(path->dlid));
	} else if (path->hop_limit || lid_is_multicast(path->dlid)) {
		address.is_global = true;
		address.grh.flow_label = path->flow_label;
		address.grh.hop_limit = path->hop_limit;
		address.grh.traffic_class = path->traffic_class;
		memcpy(address.grh.dgid, path->dgid, GID_SIZE);
	}
	return address;
}
