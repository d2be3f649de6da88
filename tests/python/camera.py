"""A camera on loopback: GStreamer's own RTSP server, in a process of its own."""

import signal
import socket
import subprocess

import pytest

# PyGObject comes with the distribution's Python.
PYTHON = "/usr/bin/python3"

IMPORTS = """
import os, sys, gi
gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer
"""

SERVER = """
Gst.init(None)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(f'''videotestsrc is-live=true pattern={sys.argv[2]} !
    video/x-raw,format=I420,width=64,height=48,framerate=20/1 !
    x264enc tune=zerolatency key-int-max=5 ! rtph264pay name=pay0 config-interval=1''')
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=sys.argv[1])
server.get_mount_points().add_factory("/live", factory)
assert server.attach(None)
GLib.io_add_watch(0, GLib.PRIORITY_DEFAULT, GLib.IO_HUP, lambda *_: os._exit(0))
print("listening", flush=True)
GLib.MainLoop().run()
"""


def need_server():
    if subprocess.run(["env", PYTHON, "-c", IMPORTS], capture_output=True).returncode:
        pytest.skip("PyGObject or GStreamer's RTSP server is not installed")


def line_of(port):
    return f"rtspsrc location=rtsp://127.0.0.1:{port}/live protocols=tcp latency=50 ! decodebin"


class Camera:
    def __init__(self):
        # A socket that is bound but does not listen keeps the port ours while the server is dead.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port = self._reservation.getsockname()[1]
        self._server = None

    def start(self, pattern):
        command = [PYTHON, "-c", IMPORTS + SERVER, str(self.port), pattern]
        self._server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._server.stdout.readline() == b"listening\n"

    def stall(self):
        self._server.send_signal(signal.SIGSTOP)

    def resume(self):
        self._server.send_signal(signal.SIGCONT)

    def die(self):
        if self._server:
            with self._server:
                self._server.kill()

    def close(self):
        self.die()
        self._reservation.close()
