"""A real Slurm of one node, with a private config, key and state, that runs only while a test needs it."""

import contextlib
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

PROGRAMS = ["munged", "slurmctld", "slurmd", "sbatch", "squeue", "sinfo", "scancel", "scontrol"]

CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=node Default=YES State=UP
"""


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.1)


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
        self.environment = os.environ | {"PATH": path, "SLURM_CONF": str(folder / "slurm.conf")}

    def command(self, *words):
        return subprocess.run(words, env=self.environment, capture_output=True, text=True, timeout=60).stdout.strip()

    @contextlib.contextmanager
    def daemon(self, *words):
        with (self.folder / f"{words[0]}.out").open("w") as log:
            process = subprocess.Popen(words, env=self.environment, stdout=log, stderr=log, cwd=self.folder)
        try:
            yield
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()


@contextlib.contextmanager
def running_cluster():
    # A short path, since a socket's name must be.
    with tempfile.TemporaryDirectory(prefix="slurm") as name, contextlib.ExitStack() as daemons:
        folder = Path(name)
        cluster = Cluster(folder)
        for program in PROGRAMS:
            if not shutil.which(program, path=cluster.environment["PATH"]):
                pytest.skip(f"{program} is not installed (slurmctld, slurmd, slurm-client, munge)")
        host, user = socket.gethostname().split(".")[0], pwd.getpwuid(os.getuid()).pw_name
        (folder / "slurm.conf").write_text(CONFIG.format(folder=folder, host=host, user=user, ports=free_ports(2)))
        for part in ("state", "spool"):
            (folder / part).mkdir()
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))

        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        daemons.enter_context(
            cluster.daemon("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        )
        wait_for((folder / "munge.socket").exists, "munged")
        daemons.enter_context(cluster.daemon("slurmctld", "-D"))
        daemons.enter_context(cluster.daemon("slurmd", "-D", "-N", "node"))
        wait_for(lambda: cluster.command("sinfo", "--noheader", "--format=%t") == "idle", "an idle node")
        try:
            yield cluster
        finally:
            cluster.command("scancel", f"--user={user}")
            wait_for(lambda: not cluster.command("squeue", "--noheader"), "the jobs to end")
