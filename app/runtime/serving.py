"""Start Streamlit on the dashboard."""

import os
import signal
import socket
import subprocess
import sys
import threading
import webbrowser
from importlib.util import find_spec
from pathlib import Path

from fauxward.base import Base
from fauxward.core.access import PASSWORD, SHORTEST, is_loopback
from fauxward.core.errors import FauxwardError, InputError
from fauxward.core.progress import say
from fauxward.core.settings import secret

USUAL_PORT = 8501
THEME = {"theme.light.primaryColor": "#0072B2", "theme.dark.primaryColor": "#3C9BD6"}


def _free_port(address: str, port: int | None) -> int:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for candidate in [port] if port else [USUAL_PORT, 0]:
        try:
            with socket.create_server((address, candidate), family=family) as probe:
                return int(probe.getsockname()[1])
        except (OSError, OverflowError) as error:
            failure = error
    raise InputError(f"Cannot listen on {address}, port {port}: {failure}. Choose another with --port.")


def serve(workspace: Base, port: int | None, address: str, *, browser: bool) -> None:
    public = not is_loopback(address)
    if public and len(secret(PASSWORD)) < SHORTEST:
        raise InputError(f"On {address} the dashboard needs a login. Set {PASSWORD} to {SHORTEST} characters or more.")
    port, spec = _free_port(address, port), find_spec("fauxward.dashboard")
    assert spec and spec.origin
    options = {
        "server.address": address,
        "server.port": port,
        "server.headless": True,  # otherwise Streamlit asks for an email address
        "server.fileWatcherType": "none",
        "server.enableAgentApi": False,
        "client.showErrorLinks": "false",
        # a table's own download would hold real names, and cells that run as formulas
        "client.disableDataExport": True,
        "server.maxUploadSize": 2048,
        "browser.gatherUsageStats": False,
        "browser.serverAddress": "localhost",
        "client.toolbarMode": "viewer",
        "client.showErrorDetails": "none",
        "logger.hideWelcomeMessage": True,  # printing it looks up this machine's public address
        **THEME,
    }
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(Path(spec.origin).with_name("server.py"))]
    command += [f"--{name}={value}" for name, value in options.items()]
    if not public:  # so that a web page cannot reach the dashboard by pointing a name of its own at this machine
        command += [f"--server.allowedHosts={host}" for host in ("localhost", "127.0.0.1", "::1", address)]
    environment = os.environ | {"FAUXWARD_WORKSPACE": str(workspace.path)}
    if workspace.local:
        environment.pop("NEO4J_URI", None)
    url = f"http://{'localhost' if public else f'[{address}]' if ':' in address else address}:{port}"
    say(f"The dashboard is at {url} (Ctrl-C stops it).")
    with subprocess.Popen(command, env=environment, stdout=sys.stderr) as server:
        try:
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            if browser and sys.stderr.isatty():
                threading.Timer(2, webbrowser.open, [url]).start()
            if server.wait():
                raise FauxwardError("The dashboard stopped with an error; its own words are above.")
        finally:
            server.terminate()
