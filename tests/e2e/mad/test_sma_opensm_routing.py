# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""opensm's routing engines, with QoS, partitions and LMC, on generated fabrics and real dumps."""
import re
import sys
from pathlib import Path

import pytest

from harness import run, shared_file, wait_until
from management import ask, complaints, dotted, link_states

PARTITIONS = "Mgmt=0x7fff:ALL=both,SELF=both;\nApp=0x0001:ALL=full;\nStorage=0x0005:ALL=limited;\n"
QOS = ("qos TRUE\nqos_sl2vl 0,1,2,3,4,5,6,7,7,6,5,4,3,2,1,0\n"
       "qos_vlarb_low 0:16,1:32,7:64\nqos_high_limit 6\n")
DUMPS = ["mellanox-stderr-line-2016.topo", "mellanox-sx6036-2014.topo", "nvidia-ndr-dgx-2025.topo",
         "voltaire-grouped-2007.topo", "mixed-plafrim-2016.ports"]


def bring_up(new_fabric, folder, topology, arguments, settings=""):
    (folder / "partitions").write_text(PARTITIONS)
    (folder / "opensm.conf").write_text(QOS + settings)
    fabric = new_fabric("-t", topology, "--sm", "opensm", "--sm-config", folder / "opensm.conf",
                        "--sm-args", f"-P {folder / 'partitions'} {arguments}")
    wait_until(lambda: "SUBNET UP" in fabric.log("opensm.log"))
    return fabric


def assert_every_lid_answers(fabric):
    """ibqueryerrors asks each node's PMA by its LID."""
    summary = fabric.exec("ibqueryerrors", status=None)
    assert f"{len(fabric.show('nodes'))} nodes checked, 0 bad" in summary.stdout
    assert not summary.stderr


@pytest.mark.parametrize("engine, lmc", [("minhop", 2), ("updn", 1), ("ftree", 0), ("dfsssp", 1)])
def test_engine_on_a_fat_tree(new_fabric, tmp_path, engine, lmc):
    fabric = bring_up(new_fabric, tmp_path, "fattree:96", f"-R {engine} --lmc {lmc}")
    assert f"{engine} tables configured on all switches" in fabric.log("opensm.log")
    assert link_states(fabric) == {"Active"} and not complaints(fabric, "opensm")
    assert_every_lid_answers(fabric)

    last_lid = fabric.lid("host95") + 2**lmc - 1
    assert ask(fabric, f"smpquery nodedesc {last_lid}").endswith("host95 hfi1_0\n")
    port = dotted(ask(fabric, f"smpquery portinfo {last_lid}"))
    assert (port["LMC"], port["VLHighLimit"]) == (str(lmc), "6")
    assert "0x0005" in ask(fabric, f"smpquery pkeys {last_lid}")
    assert "WEIGHT: |0x10|0x20|0x40|0x0 |" in ask(fabric, f"smpquery vlarb {last_lid}")
    lanes = "| 0| 1| 2| 3| 4| 5| 6| 7| 7| 6| 5| 4| 3| 2| 1| 0|"
    assert lanes in ask(fabric, f"smpquery sl2vl {last_lid}")
    assert ask(fabric, "smpquery -D sl2vl 0,1 25").count(lanes) == 49


def test_torus_2qos(new_fabric, tmp_path):
    nodes = new_fabric("-t torus:5x5 --sm none").show("nodes")
    switches = [node["guid"] for node in nodes if node["type"] == "switch"]
    (tmp_path / "torus").write_text(f"torus 5 5 1\nxp_link {switches[0]} {switches[1]}\n"
                                    f"yp_link {switches[0]} {switches[5]}\n")
    fabric = bring_up(new_fabric, tmp_path, "torus:5x5",
                      f"-R torus-2QoS --torus_config {tmp_path / 'torus'}")
    assert "torus-2QoS tables configured on all switches" in fabric.log("opensm.log")
    assert_every_lid_answers(fabric)


@pytest.mark.parametrize("name", DUMPS)
@pytest.mark.parametrize("engine", ["minhop", "updn", "ftree", "dfsssp"])
def test_engine_on_a_real_cluster(new_fabric, tmp_path, name, engine):
    """Where a cluster's cabling does not suit an engine, opensm falls back to minhop."""
    lmc = 0 if engine == "ftree" else 1
    fabric = bring_up(new_fabric, tmp_path, shared_file(f"topologies/{name}"),
                      f"-R {engine} --lmc {lmc}", "use_optimized_slvl TRUE\n")
    assert link_states(fabric) == {"Active"}
    assert not [line for line in complaints(fabric, "opensm") if "ERR AB" not in line]
    assert_every_lid_answers(fabric)


@pytest.mark.parametrize("name", DUMPS[:3])
def test_widths_and_speeds_survive_opensm(new_fabric, name):
    def rates(text):
        return sorted(re.findall(r" (\d+x[A-Z]DR(?:10)?)\b", text))

    dump = shared_file(f"topologies/{name}")
    fabric = new_fabric("-t", dump, "--sm", "opensm")
    assert rates(fabric.exec("ibnetdiscover").stdout) == rates(dump.read_text()) != []


def test_saquery_gives_every_node_record(new_fabric, tmp_path):
    generator = Path(__file__).parents[1] / "fattree.py"
    (tmp_path / "tree").write_text(run(sys.executable, generator, 96).stdout)
    fabric = new_fabric("-t", tmp_path / "tree", "--sm", "opensm")
    records = ask(fabric, "saquery", host="host00095")
    assert len(set(re.findall(r"NodeDescription\.+(.*)", records))) == 102
