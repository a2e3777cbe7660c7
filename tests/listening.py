"""For the tests of attach, top and set: a program that listens, and servers that only pretend."""

import contextlib
import os
import socket
import subprocess
import threading

MAGIC = b"\x89UHWIRE\n"
ENVIRONMENT = {**{name: value for name, value in os.environ.items() if name != "UNHITCH_TOKEN"},
               "G_SLICE": "always-malloc"}


def greeting(wants_trace, text=b""):
    fields = bytes([2, 2 * wants_trace, len(text)]) + text
    return MAGIC + bytes([10, len(fields)]) + fields


class Served:
    """tests/programs/served.c, started by any command."""

    def __init__(self, process):
        self.process = process
        port, self.result = process.stdout.readline().strip().split(" ", 1)
        self.port = int(port)

    def tell(self, scenario, number=0):
        self.process.stdin.write(f"{scenario} {number}\n")
        self.process.stdin.flush()

    def do(self, scenario, number=0):
        self.tell(scenario, number)
        assert self.process.stdout.readline() == "done\n"

    def end(self):
        """Returns what it has said on standard error."""
        self.tell("leave")
        return ended(self.process)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=120)


def ended(process, status=0):
    """Waits for a process, and returns what it has said on standard error."""
    said = process.stderr.read()
    assert process.wait(120) == status and "Sanitizer" not in said, said
    assert "runtime error" not in said, said
    return said


def read_all(connection):
    """What comes until the other end hangs up."""
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while more := connection.recv(1 << 16):
            received += more
    return received


@contextlib.contextmanager
def pretender(*pieces, hangs_up=True):
    """Gives the port of a server that answers whatever it is told with these bytes."""
    def serve():
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    connection.recv(512)
                    for piece in pieces:
                        connection.sendall(piece)
                    if hangs_up:
                        connection.shutdown(socket.SHUT_WR)
                        read_all(connection)
                    else:
                        over.wait()

    over = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            over.set()
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def can_make_network():
    command = "unshare -rn ip link set lo up && nsenter --version"
    return subprocess.run(command, shell=True, capture_output=True).returncode == 0
