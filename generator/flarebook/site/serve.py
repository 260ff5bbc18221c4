"""A built site on localhost."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from flarebook.io.argument_types import checks_types
from flarebook.run.errors import ConfigError


class _QuietHandler(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # A rebuilt page then shows at once.
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Do not print a line for each request."""


@checks_types
def serve(site: str | Path = "site", *, port: int = 8000) -> ThreadingHTTPServer:
    """Open a server for a built site on 127.0.0.1; call its `serve_forever()` to run it.

    Args:
        site: The site's folder.
        port: 0 takes any free port, which the server's `server_port` then tells.

    >>> import flarebook, pathlib
    >>> pathlib.Path("index.html").touch()
    >>> with flarebook.serve(".", port=0) as server:
    ...     server.server_address[0]
    '127.0.0.1'
    """
    if not (Path(site) / "index.html").is_file():
        raise ConfigError(site, "no site is built here", "Run `flarebook build` first")
    if not 0 <= port < 2**16:
        raise ConfigError("--port", f"there is no port {port}", "Give one from 0 to 65535")
    handler = partial(_QuietHandler, directory=str(Path(site).absolute()))
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), handler)
    except OSError as error:
        raise ConfigError(
            f"port {port}", str(error.strerror), "Choose another with --port"
        ) from error
