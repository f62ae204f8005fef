# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Counters and hardware details, as stock monitors read them."""
import re

import pytest

from harness import wait_until
from management import ask, dotted, number_after, words
from pairs import run_pair

ADAPTER = "/sys/class/infiniband/hfi1_0"
PORT = f"{ADAPTER}/ports/1"
CONGESTION = {
    "xmit_wait": "Xmit Wait", "congestion_discards": "Congestion Discards", "rcv_fecn": "Rcv FECN",
    "rcv_becn": "Rcv BECN", "mark_fecn": "Mark FECN",
    "xmit_time_congestion": "Xmit Time Congestion",
    "xmit_wasted_bandwidth": "Xmit Wasted BW", "xmit_wait_data": "Xmit Wait Data",
    "rcv_bubble": "Rcv Bubble", "xmit_discards": "Xmit Discards",
}


def hw_counters(fabric, host):
    text = fabric.shell(f"cd {ADAPTER}; grep '' hw_counters/* ports/1/hw_counters/*", host=host)
    return {name: int(value) for name, value in re.findall(r"([^/]+):(\d+)\n", text)}


@pytest.mark.parametrize("vendor, device, unit", [(0x1175, 0x24f0, 8), (0x2c9, 0x1017, 4),
                                                  (0x1175, 0x7322, 4)],
                         ids=["Omni-Path", "ConnectX", "TrueScale"])
def test_data_is_in_the_adapters_own_unit(new_fabric, tmp_path, vendor, device, unit):
    dump = tmp_path / "pair.txt"
    dump.write_text("".join(
        f'vendid={vendor:#x}\ndevid={device:#x}\ncaguid={near:#x}\n'
        f'Ca 1 "H-{near:016x}" # "host{near // 16 - 1} x"\n'
        f'[1]({near:x}) "H-{far:016x}"[1]({far:x})\n\n' for near, far in [(16, 32), (32, 16)]))
    fabric = new_fabric("-t", dump)
    fabric.softhfi("set host0 xmit_data 8000")
    assert int(fabric.shell(f"cat {PORT}/counters/port_xmit_data")) == 8000 // unit
    assert int(dotted(fabric.shell("perfquery -x"))["PortXmitData"]) == 8000 // unit
    counters = hw_counters(fabric, "host0")
    assert (counters["DcXmitFlits"], counters["TxWords"]) == (1000, 2000)


@pytest.mark.parametrize("look", ["ls hw_counters", "stat hw_counters/RcvOverflow,32",
                                  "find .", "cd hw_counters; echo *"])
def test_counter_files_are_made_at_the_first_look(new_fabric, look):
    fabric = new_fabric()
    fabric.exec("ibv_devinfo")
    assert not list(fabric.dir.glob("hosts/0/sys/class/infiniband/*/hw_counters/*"))
    assert "RcvOverflow,32" in fabric.shell(f"""
        cd {ADAPTER}; before=$(stat -c %y . ports/1)
        ({look})
        test "$before" = "$(stat -c %y . ports/1)"
        """)


def test_hw_counters_have_the_drivers_names(fabric):
    assert hw_counters(fabric, "host1").keys() >= {
        "RcvOverflow,32", "XmitDscdVl15,32", "DcRxFlitVl7", "SDMAInt15,32", "Pio Reserved 31",
        "DRIVER_CtxtsOpen", "TxWaitVL0", "RcvHdrOvr18", "RcDupRew", "lifespan"}


def test_loss_on_a_connection_shows_in_hw_counters(new_fabric):
    fabric = new_fabric(network=True)
    fabric.softhfi("fault add corrupt sw0/47 probability 0.02")
    fabric.softhfi("fault add corrupt sw0/48 probability 0.02")
    run_pair(fabric, "ib_write_bw -n 50 -s 65536 -u 8")
    server, client = hw_counters(fabric, "host0"), hw_counters(fabric, "host2")
    assert client["RcResend"] >= server["RxICrcErr,32"] >= client["SeqNak"] > 0
    assert server["RcSeqNak"] >= client["SeqNak"]
    assert client["RcAcks"] > 0 == server["RcResend"] == client["LoopPkts"]
    run_pair(fabric, "ibv_rc_pingpong -n 10", hosts=("host1", "host1"))
    assert hw_counters(fabric, "host1")["LoopPkts"] == 20


def test_a_bounce_and_a_discard_show_in_hw_counters(new_fabric):
    fabric = new_fabric()
    fabric.softhfi("link down host0")
    fabric.softhfi("link up host0")
    fabric.softhfi("fault add drop host0 count 1")
    fabric.exec("smpquery -t 10 -D nodedesc 0,1", status=None)
    wait_until(lambda: fabric.counters("host0")["xmit_discards"])
    fabric.softhfi("set host0 rcv_header_overflows 3")
    assert hw_counters(fabric, "host0").items() >= {
        "SwLinkDown,32": 1, "SwLinkUp,32": 2, "XmitDscd,32": 1, "XmitDscdVl15,32": 1,
        "RcvHdrOvr0": 3}.items()


def test_a_set_counter_takes_its_vls_and_its_peer_along(new_fabric):
    fabric = new_fabric()
    fabric.exec("smpquery -D nodedesc 0,1", host="host1")
    for value in 80000, 80, 0:
        fabric.softhfi("set", "sw0/2", "xmit_data", value)
        counters = hw_counters(fabric, "host1")
        assert counters["DcRcvFlits"] == value // 8
        assert counters["DcRxFlitVl0"] + counters["DcRxFlitVl15"] == value // 8
    before = fabric.counters("sw0", 2)["rcv_packets"]
    fabric.softhfi("fault add ramp host1 counter xmit_packets rate 1000 count 50")
    wait_until(lambda: fabric.counters("sw0", 2)["rcv_packets"] == before + 50)
    assert hw_counters(fabric, "host1")["TxPktVL0"] == 50
    fabric.softhfi("set host1 multicast_xmit_packets 100")
    assert fabric.shell(f"cat {PORT}/counters/unicast_xmit_packets", host="host1") == "0\n"


def test_congestion_counters_are_set_read_by_vl_and_cleared(new_fabric):
    fabric = new_fabric()

    def status():
        text = ask(fabric, f"opapmaquery -l {fabric.lid('sw0')} -m 5 -w 0x1")
        return [[number_after(label, part) for label in CONGESTION.values()]
                for part in text.split("VL Number")]

    values = list(range(11, 11 + len(CONGESTION)))
    for counter, value in zip(CONGESTION, values):
        fabric.softhfi("set", "sw0/5", counter, value)
    assert status() == [values] * 2
    ask(fabric, f"opapmaquery -l {fabric.lid('sw0')} -o clearportstatus -n 0x20")
    assert status() == [[0] * len(values)] * 2


def test_opafm_scores_a_port_that_waits_as_congested(new_fabric):
    fabric = new_fabric("--sm opafm")
    fabric.softhfi("fault add ramp sw0/47 counter xmit_data rate 10000000000")
    fabric.softhfi("fault add ramp sw0/47 counter xmit_wait rate 500000000")
    wait_until(lambda: re.search(r"Port:47 .*\n +Value: +[1-9]", fabric.exec(
        "opapaquery -o focusPorts -g All -f congestion -S 0 -r 1", status=None).stdout))


def test_opahfirev_shows_the_pcie_link(fabric):
    assert " Bus: Speed 8GT/s, Width x16 " in words(ask(fabric, "opahfirev"))


def test_gids_have_a_type(fabric):
    assert fabric.shell(f"cat {PORT}/gid_attrs/types/0") == "IB/RoCE v1\n"
    assert "GID[  0]:\t\tfe80:" in ask(fabric, "ibv_devinfo -v")
