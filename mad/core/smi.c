// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/core/smi.h"

#define VERDICT(...) ((struct smi_verdict){ __VA_ARGS__ })

struct smi_view smi_view(uint8_t *smp, bool opa)
{
	return (struct smi_view){
		.smp = smp,
		.initial_path = smp + (opa ? opa_dr_smp_initial_path_at : ib_smp_initial_path_at),
		.return_path = smp + (opa ? opa_dr_smp_return_path_at : ib_smp_return_path_at),
		.dr_slid = opa ? opa_dr_smp_dr_slid(smp) : lid_from_16(ib_smp_dr_slid(smp)),
		.dr_dlid = opa ? opa_dr_smp_dr_dlid(smp) : lid_from_16(ib_smp_dr_dlid(smp)),
		.opa = opa,
	};
}

static struct smi_verdict leave_by(struct smi_place place, uint8_t port)
{
	bool exists = place.is_switch ? port && port <= place.port_count : port == place.port;

	return VERDICT(exists ? SMI_EXIT : SMI_BAD_PORT, .port = port);
}

/* The directed part has ended: here, or at a switch that sends it on by LID. */
static struct smi_verdict end_of_path(struct smi_place place, uint32_t lid)
{
	if (lid == LID_PERMISSIVE)
		return VERDICT(SMI_HERE);
	return VERDICT(place.is_switch ? SMI_BY_LID : SMI_NOT_A_SWITCH, .dlid = lid);
}

/* An adapter may start a path, but never be in the middle of one. */
static struct smi_verdict step_out(const struct smi_view *view, struct smi_place place,
				   bool arrived)
{
	unsigned int pointer = smp_hop_pointer(view->smp), count = smp_hop_count(view->smp);

	if (pointer == count + 1) /* C14-9:4 */
		return VERDICT(SMI_HERE);
	if (pointer > count) /* C14-9:5 */
		return VERDICT(SMI_BAD_HOP_POINTER);
	if (arrived && pointer)
		view->return_path[pointer] = place.port;
	smp_set_hop_pointer(view->smp, pointer + 1);
	if (pointer == count) /* C14-9:3 */
		return end_of_path(place, view->dr_dlid);
	/* Only a LID-routed first part brings an SMP to a node with its pointer still at 0. */
	if (arrived && !pointer && view->dr_slid == LID_PERMISSIVE)
		return VERDICT(SMI_BAD_HOP_POINTER);
	if (!place.is_switch && (arrived || pointer))
		return VERDICT(SMI_NOT_A_SWITCH);
	return leave_by(place, view->initial_path[pointer + 1]); /* C14-9:1 and 2 */
}

static struct smi_verdict step_back(const struct smi_view *view, struct smi_place place,
				    bool arrived)
{
	unsigned int pointer = smp_hop_pointer(view->smp), count = smp_hop_count(view->smp);

	if (!pointer) /* C14-13:4 */
		return VERDICT(SMI_HERE);
	if (pointer > count + 1) /* C14-13:5 */
		return VERDICT(SMI_BAD_HOP_POINTER);
	smp_set_hop_pointer(view->smp, pointer - 1);
	if (pointer == 1) /* C14-13:3 */
		return end_of_path(place, view->dr_slid);
	if (!place.is_switch && (arrived || pointer <= count))
		return VERDICT(SMI_NOT_A_SWITCH);
	return leave_by(place, view->return_path[pointer - 1]); /* C14-13:1 and 2 */
}

static struct smi_verdict step(const struct smi_view *view, struct smi_place place, bool arrived)
{
	if (smp_hop_count(view->smp) >= SMP_PATH_SIZE) /* C14-6 */
		return VERDICT(SMI_BAD_HOP_COUNT);
	return smp_returning(view->smp) ? step_back(view, place, arrived) :
					  step_out(view, place, arrived);
}

struct smi_verdict smi_send(const struct smi_view *view, struct smi_place place)
{
	/* A limit of Linux, not of the architecture. */
	if (view->opa && !place.is_switch && view->dr_slid > UINT16_MAX &&
	    view->dr_slid != LID_PERMISSIVE)
		return VERDICT(SMI_BAD_SOURCE_LID);
	/* A LID-routed first part leaves the pointer to the switch where the path begins. */
	if ((smp_returning(view->smp) ? view->dr_dlid : view->dr_slid) != LID_PERMISSIVE)
		return VERDICT(SMI_BY_LID);
	return step(view, place, false);
}

struct smi_verdict smi_receive(const struct smi_view *view, struct smi_place place)
{
	return step(view, place, true);
}
