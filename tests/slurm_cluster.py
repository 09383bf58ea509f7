"""A Slurm cluster of one node, private to a test run: munged, slurmctld and slurmd on loopback."""

import contextlib
import getpass
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

PATIENCE_SECONDS = 120
CONFIGURATION = """\
ClusterName=gpuimg
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket,cred_expire=5
StateSaveLocation={home}
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=node Default=YES State=UP
"""


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return answer


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


class Cluster:
    def __init__(self, home):
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("SLURM_", "SBATCH_"))}
        self.env["SLURM_CONF"] = str(home / "slurm.conf")
        self.env["PATH"] += ":/usr/sbin"

    def run(self, *command, cwd=None, **env):
        words = list(map(str, command))
        done = subprocess.run(words, cwd=cwd, env=self.env | env, capture_output=True, text=True)
        assert done.returncode == 0, f"{words}\n{done.stderr}"
        return done.stdout

    def states(self):
        """Of every job so far, by its number, or its array's number and its task."""
        lines = self.run("squeue", "-h", "-r", "-t", "all", "-o", "%i %T").splitlines()
        return dict(line.split() for line in lines)

    def drain(self):
        wait_for(lambda: not self.run("squeue", "-h"), "the queue to empty")


@contextlib.contextmanager
def running_cluster():
    # munged wants a socket that all can reach, which pytest's folders are not.
    with tempfile.TemporaryDirectory(prefix="slurm-") as name, contextlib.ExitStack() as stack:
        home = Path(name)
        home.chmod(0o755)
        cluster = Cluster(home)

        def start(*command):
            daemon = subprocess.Popen(command, env=cluster.env, cwd=home)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        (home / "slurm.conf").write_text(
            CONFIGURATION.format(home=home, user=getpass.getuser(), ports=free_ports())
        )
        cluster.run("mungekey", "--create", "--keyfile", home / "munge.key")
        files = (f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed"))
        start("munged", "--foreground", f"--socket={home}/munge.socket", *files)
        wait_for((home / "munge.socket").exists, "munged")
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node")
        wait_for(lambda: cluster.run("sinfo", "-h", "-o", "%t").strip() == "idle", "the node")
        stack.callback(cluster.drain)
        stack.callback(cluster.run, "scancel", "--full", "--signal=KILL", "--partition=main")
        yield cluster
