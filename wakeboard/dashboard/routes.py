"""Serving the dashboard's files."""

import hashlib
import posixpath
import re
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

STATIC = Path(__file__).parent / "static"

# Nothing inline, nothing from another host, and no string may reach an HTML sink such as innerHTML.
# The one Trusted Types policy only lets parts/markdown.js parse the server's HTML, apart from the page.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types markdown"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}
# Served as one file, in the order of the cascade.
STYLES = (
    "base",
    "controls",
    "components",
    "shell",
    "board",
    "card",
    "attachments",
    "markdown",
    "output",
    "change",
    "pages",
    "insight",
)
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_LAZY_ENTRY = "views/lazy-views.js"
_IMPORT = re.compile(rb'^(?:import|export|}) [^;]*?from "(\.[^"]+)";', re.MULTILINE)


def _read_files() -> dict[str, bytes]:
    # In a checkout, contract/ is a symlink to frontend-contract/src, which only a plain `*` follows.
    paths = [path for path in [*STATIC.glob("*"), *STATIC.glob("*/*.js")] if path.suffix in _MEDIA_TYPES]
    files = {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}
    files["styles.css"] = b"".join((STATIC / "styles" / f"{name}.css").read_bytes() for name in STYLES)
    return files


def _modules_of(entry: str, files: dict[str, bytes]) -> list[str]:
    """The entry, and all that it needs before it can run."""
    modules = [entry]
    for module in modules:
        for target in _IMPORT.findall(files[module]):
            if (path := posixpath.normpath(posixpath.join(posixpath.dirname(module), target.decode()))) not in modules:
                modules.append(path)
    return modules


def _name_modules_up_front(files: dict[str, bytes]) -> None:
    """So that a browser fetches them together, and not one level of imports at a time."""
    first = _modules_of("main.js", files)
    preloads = "".join(f'<link rel="modulepreload" href="static/{module}" />' for module in first)
    files["index.html"] = files["index.html"].replace(b"</head>", f"{preloads}</head>".encode())
    later = [module for module in _modules_of(_LAZY_ENTRY, files)[1:] if module not in first]
    files[_LAZY_ENTRY] += "".join(f'import "../{module}";\n' for module in later).encode()


def dashboard_routes() -> list[BaseRoute]:
    """The files are small and a page asks for dozens at once, so they are served from memory.

    The page names them under a hash of them all. A browser can then keep them for good, and an upgrade never leaves
    it with a mix of old and new modules.
    """
    files = _read_files()
    _name_modules_up_front(files)
    release = hashlib.sha256(b"".join(path.encode() + files[path] for path in sorted(files))).hexdigest()[:16]
    files["index.html"] = files["index.html"].replace(b'"static/', f'"static/{release}/'.encode())
    tag = f'"{release}"'

    async def serve(request: Request) -> Response:
        asked = request.path_params.get("path", "index.html")
        path = asked.removeprefix(f"{release}/")
        if path not in files:
            raise HTTPException(404)
        caching = "no-cache" if path == asked else "max-age=31536000, immutable"
        headers = {**HEADERS, "Cache-Control": caching, "ETag": tag}
        if tag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(files[path], headers=headers, media_type=_MEDIA_TYPES[posixpath.splitext(path)[1]])

    return [Route("/", serve), Route("/static/{path:path}", serve)]
