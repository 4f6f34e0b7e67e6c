"""The built site on a plain static server, under a sub-path, in a Chromium that can reach no other host."""

import functools
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.browser import Notebook

ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def static_server(folder):
    """Yields its address, and a list that gets the size of each file sent. Nothing is compressed."""
    sent = []

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, output):
            data = source.read()
            sent.append((self.path, len(data)))
            output.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", sent
        finally:
            server.shutdown()
