# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""rdma-core's own Python suite, as Debian ships it."""
import re

import pytest

from pyverbs_suite import RUN, listed, results_of, unpack

# The tests that apply to an hfi1 on every run. Ten more in test_qp skip by a random draw.
ALWAYS = {
    "addr": "create_ah destroy_ah",
    "atomic": "atomic_cmp_and_swap atomic_fetch_and_add atomic_invalid_lkey atomic_invalid_rkey"
              " atomic_invalid_mr_access atomic_invalid_qp_access atomic_non_aligned_addr",
    "cq": "create_cq create_cq_bad_flow create_cq_with_comp_channel resize_cq",
    "cq_events": "cq_events_rc cq_events_ud",
    "cqex": "create_cq_ex",
    "device": "dev_list open_dev phys_port_cnt_ex query_device query_device_ex query_gid"
              " query_gid_ex query_gid_table query_gid_table_bad_flow query_pkey query_port"
              " query_port_bad_flow",
    "fork": "is_fork_initialized",
    "mr": "reg_mr_bad_flags",
    "pd": "alloc_pd dealloc_pd destroy_pd_twice multiple_pd_creation",
    "qp": "create_rc_qp_no_attr create_rc_qp_with_attr create_uc_qp_no_attr create_uc_qp_with_attr"
          " create_ud_qp_no_attr create_ud_qp_with_attr query_data_in_order"
          " create_raw_qp_ex_with_illegal_caps_max_recv_sge"
          " create_raw_qp_ex_with_illegal_caps_max_recv_wr"
          " create_raw_qp_ex_with_illegal_caps_max_send_sge"
          " create_raw_qp_ex_with_illegal_caps_max_send_wr",
    "rdmacm": "rdmacm_async_read rdmacm_async_reject_traffic"
              " rdmacm_async_traffic rdmacm_async_traffic_external_qp rdmacm_async_udp_traffic"
              " rdmacm_async_write rdmacm_sync_traffic",
    "relaxed_ordering": "ro_rc_traffic ro_ud_traffic",
}

EXPECTED_ERRORS = {
    ("device", "get_pkey_index"): "looks for P_Key 0x8001 in the wrong byte order (Debian 13)",
}


@pytest.mark.parametrize("manager", ["static", "opafm"])
def test_suite(new_fabric, manager):
    fabric = new_fabric(f"--sm {manager}", network=True)
    unpack(fabric.scratch / "tests")
    chosen = listed(fabric)
    output = fabric.exec(*RUN, *chosen, timeout=300).stderr
    results = results_of(output)
    passed = {test for test, result in results.items() if result == "ok"}
    wanted = {(module, name) for module, names in ALWAYS.items() for name in names.split()}
    assert len(wanted) == 54 and wanted - passed == set()
    expected = results.keys() & EXPECTED_ERRORS.keys()
    assert {test for test in results if results[test] == "ERROR"} == expected, output
    verdict = rf"FAILED \(errors={len(expected)}, " if expected else r"OK \("
    assert re.search(rf"^Ran {len(chosen)} tests.*\n\n{verdict}skipped=\d+\)$", output, re.M)
