# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""sysfs and RDMA netlink, on Linux and on an imitated host."""
import json
import re

from judging import judge

DEVICE = "/sys/class/infiniband/hfi1_0"
FOLDERS = f"{DEVICE}/ /sys/class/infiniband_*/*/ /sys/class/hfi1*/*/"
PCI_FILES = "vendor device subsystem_vendor subsystem_device class revision modalias uevent"


def anonymous(guests, host):
    """A function that hides the host's name, GUID and LID."""
    guid = guests.show("nodes", host)[0]["guid"][-4:]
    lid = int(guests.sh(f"cat {DEVICE}/ports/1/lid", host), 16)
    marks = (rf"{host}|(?<=0100:){guid}|(?<=^0x0000){guid}|(?<=6a00:0000:){lid:04x}|^{lid:#x}$|"
             rf"(?<=port_lid: ){lid}$")
    return lambda text: re.sub(marks, "*", text)


def test_sysfs(guests):
    def ask(host):
        hide = anonymous(guests, host)
        found = dict.fromkeys(guests.sh(f"find {FOLDERS} -type f", host).splitlines(), "")
        lines = guests.sh(f"grep -rs --exclude='*_bin' --exclude=tempsense '' {FOLDERS} || :; "
                          f"cd {DEVICE}/device; grep '' {PCI_FILES}", host)
        for path, _, value in (line.partition(":") for line in lines.splitlines()):
            counts = "counters/" in path and not path.endswith("lifespan") and value.isdigit()
            found[path] = found.get(path, "") + ("a number" if counts else hide(value)) + "\n"
        return found

    judge(ask, 600, {
        ".*/(power/.*|chip_reset|tempsense|sdma\\d+/.*|CCMgtA/.*|cm_[rt]x_.*)": "Absent files",
        ".*/(board_id|nctxts|nfreectxts|RcvHdrOvr\\d+|lifespan)": "The machine",
        ".*(uverbs0|hfi1_user/hfi1_0)/uevent": "Absent files"})


def test_ibv_devinfo(guests):
    def ask(host):
        hide = anonymous(guests, host)
        lines = guests.exec("ibv_devinfo -v", host=host).stdout.splitlines()
        return {line.split(":")[0].strip(): hide(" ".join(line.split())) for line in lines
                if "_cntr" not in line}  # earlier tests have left violations

    judge(ask, 80, {"board_id": "The machine"})


def test_rdma_netlink(guests):
    def ask(host):
        hide = anonymous(guests, host)
        queries = ["dev", "link", "resource", "resource show qp type GSI",
                   "resource show qp type SMI", "statistic"]
        lines = [guests.sh(f"rdma -j -d {query}", host) for query in queries]
        return {f"{query}: {key}":
                "a number" if query == "statistic" or key in ("lid", "sq-psn", "ifindex")
                else hide(str(value))
                for query, line in zip(queries, lines, strict=True)
                for key, value in json.loads(line)[0].items()}

    judge(ask, 80, {"resource: (pd|cq|qp|srq)": "The kernel's own objects",
                    r"statistic: RcvHdrOvr\d+": "The machine"})
