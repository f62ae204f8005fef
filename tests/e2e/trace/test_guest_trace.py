# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A guest's own events: in its ftrace, and in the fabric's trace."""
import json
import os

from guests import GUEST, OTHER_GUEST, address_of

HANDLED = "ib_mad_handle_opa_smi"
# From host0, out of the switch's port 2. Only a directed route takes the SMI's path.
DIRECTED_QUERY = "opasmaquery -o nodedesc -h 1 -p 1 1 2"
NODE_DESCRIPTION = 0x10


def records(guests, options):
    return [json.loads(line)
            for line in guests.softhfi(f"trace show -j {options}").stdout.splitlines()]


def test_trace_cmd_records_the_real_smi_in_the_guest(guests):
    guests.sh("trace-cmd record -o own.dat -e hfi1_rx -e ib_mad "
              f"opasmaquery -o nodeinfo -h 1 -p 1 1 && trace-cmd start -e {HANDLED}")
    assert f"{GUEST} hfi1_0" in guests.exec(DIRECTED_QUERY).stdout
    text = guests.sh("cd /sys/kernel/tracing; cat trace; echo >set_event")
    assert any("kworker" in line and f"{HANDLED}: OPA SMP: hop_ptr 2 hop_cnt 2" in line
               for line in text.splitlines()), text
    report = guests.run("trace-cmd report own.dat").stdout
    assert "hfi1_rcvhdr:" in report and "opasmaquery-" in report


def test_real_events_lie_between_the_query_and_its_answer(guests):
    guests.softhfi("trace clear")
    for _ in range(5):
        guests.exec(DIRECTED_QUERY)
    handled = records(guests, f"-n {GUEST} -e {HANDLED}")
    sent, got = ([record["time_ns"] for record in records(guests, f"-n host0 -e {event}")
                  if record["fields"]["attr_id"] in (NODE_DESCRIPTION, NODE_DESCRIPTION << 8)]
                 for event in ("ib_mad_ib_send_mad", "ib_mad_recv_done_handler"))
    assert len(sent) >= 5 and len(got) >= 5
    # Clocks are compared through the guest's port, so the error grows with the machine's load.
    slack = 50e6
    for asked, answered in zip(sent, got):
        assert any(asked - slack < record["time_ns"] < answered + slack for record in handled)
    assert all(record["cpu"] > 0 and "OPA SMP: hop_ptr" in record["text"] for record in handled)
    assert "FAILED TO PARSE" not in guests.trace()


def test_switches_filters_and_saving_cover_guests(guests):
    def ask():
        guests.softhfi("trace clear")
        guests.exec(DIRECTED_QUERY)
        return records(guests, f"-n {GUEST} -e pio_output_ibhdr")

    assert not ask()
    guests.softhfi("trace enable pio_output_ibhdr")
    try:
        assert any("UD_SEND_ONLY" in record["text"] for record in ask())
        guests.softhfi("trace save merged.dat")
        lines = guests.run("trace-cmd report merged.dat").stdout.splitlines()
        for host in "host0", GUEST:
            assert any(f" {host}-" in line and "UD_SEND_ONLY" in line for line in lines), host
        guests.softhfi("trace", "filter", "pio_output_ibhdr", "opcode != 100")
        assert not ask()
        guests.softhfi("trace filter pio_output_ibhdr 0")
        guests.softhfi("trace stop")
        assert not ask()
    finally:
        guests.softhfi("trace start")
        guests.softhfi("trace disable pio_output_ibhdr")
    assert not ask()
    names = [line.split()[0] for line in guests.softhfi("trace list").stdout.splitlines()]
    assert len(names) == len(set(names)) and "rdma_core:cq_alloc" in names


def test_nfs_over_rdma_calls_back_on_the_same_connection(guests):
    server, data = address_of(OTHER_GUEST), os.urandom(2 << 20)
    (guests.scratch / "original").write_bytes(data)
    guests.sh("""mkdir -p /export /var/lib/nfs/v4recovery && touch /var/lib/nfs/etab
        mount -t tmpfs none /export
        modprobe -a nfsd rpcrdma
        mount -t nfsd nfsd /proc/fs/nfsd
        exportfs -i -o rw,fsid=0,no_root_squash,insecure,no_subtree_check 10.77.0.0/16:/export
        rpc.mountd -N 3
        rpc.nfsd -N 3 --rdma=20049 2
        echo Y >/proc/fs/nfsd/v4_end_grace
        cp original /export/read""", OTHER_GUEST)
    mounts = guests.sh("modprobe rpcrdma;"
                       f"mount -t nfs -o vers=4.1,rdma,port=20049 {server}:/ /mnt; mount")
    assert "vers=4.1" in mounts and "proto=rdma" in mounts
    guests.softhfi("trace enable xprtrdma_cb_call xprtrdma_chunk_read xprtrdma_chunk_write")
    before = guests.counters(OTHER_GUEST)
    guests.sh("cp original /mnt/written; cp /mnt/read copy")
    guests.sh("cmp original /export/written", OTHER_GUEST)
    assert (guests.scratch / "copy").read_bytes() == data
    after = guests.counters(OTHER_GUEST)
    for counter in "xmit_data", "rcv_data":
        assert 8 * (after[counter] - before[counter]) >= len(data)

    # The client holds a delegation of the file, which a writer on the server has recalled.
    with guests.spawn("sh -c 'exec </mnt/read; echo open; exec sleep 900'", host=GUEST) as holder:
        holder.wait_for("open")
        assert "DELEG" in guests.sh("cat /proc/locks; echo more >>/export/read", OTHER_GUEST)
    seen = records(guests, f"-n {GUEST} -e rpcrdma")
    assert {"xprtrdma_chunk_read", "xprtrdma_chunk_write"} <= {record["event"] for record in seen}
    assert any(record["event"] == "xprtrdma_cb_call" and f"peer=[{server}]:20049" in record["text"]
               for record in seen)

    guests.softhfi("trace disable xprtrdma_chunk_read xprtrdma_chunk_write")
    guests.sh("until umount /mnt; do sleep 0.2; done")
    guests.sh("rpc.nfsd 0; kill $(pidof rpc.mountd); exportfs -ua; umount -l /export", OTHER_GUEST)
