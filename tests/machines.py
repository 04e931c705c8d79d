"""Network namespaces on one bridge, each with its own mounts. Nothing leads out of them."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest


class Machine:
    """It lasts as long as the `cat` that holds its namespaces."""

    def __init__(self, *unshare):
        command = [*unshare, "--net", "--mount", "sh", "-c", "echo ready && exec cat"]
        self.holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.is_ready = bool(self.holder.stdout.readline())
        self.enter = f"nsenter -t {self.holder.pid} --preserve-credentials -U -n -m".split()

    def run(self, *command):
        subprocess.run([*self.enter, *map(str, command)], check=True)

    def start(self, folder, settings, *arguments):
        """Python, in this folder."""
        settings = [f"{name}={value}" for name, value in settings.items()]
        command = ["env", f"--chdir={folder}", "GLOO_SOCKET_IFNAME=eth0", *settings, sys.executable]
        return subprocess.Popen(
            [*self.enter, *command, *map(str, arguments)], stderr=subprocess.PIPE, text=True
        )

    def traffic(self):
        """Bytes received and sent so far."""
        counts = Path(f"/proc/{self.holder.pid}/net/dev").read_text().split("eth0:")[1].split()
        return int(counts[0]), int(counts[8])


def address(number):
    return f"10.0.0.{number + 1}"


@contextmanager
def network(count):
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        pytest.skip("network namespaces need Linux's unshare, nsenter and ip")
    made = [hub := Machine("unshare", "--user", "--map-root-user")]
    try:
        if not hub.is_ready:
            pytest.skip("this user may not make network namespaces")
        trial = "ip link add type bridge && ip link add type veth"
        if subprocess.run(["unshare", "-r", "-n", "sh", "-c", trial], check=False).returncode:
            pytest.skip("this system makes no bridges or veth pairs")
        hub.run("ip", "link", "add", "hub", "up", "type", "bridge")
        for number in range(count):
            made.append(machine := Machine(*hub.enter, "unshare"))
            pair = f"port{number} up master hub type veth peer name eth0"
            hub.run("ip", "link", "add", *pair.split(), "netns", machine.holder.pid)
            machine.run("ip", "address", "add", f"{address(number)}/24", "dev", "eth0")
            for link in ("eth0", "lo"):
                machine.run("ip", "link", "set", link, "up")
        yield made[1:]
    finally:
        for machine in made:
            machine.holder.communicate()
