"""The password, checked for every request: pages, their connection, uploads and downloads alike."""

import asyncio
import hmac
import html
import secrets
import time
from urllib.parse import parse_qs

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

OPEN = "/_stcore/health"
SESSION_SECONDS = 12 * 3600
MOST_BYTES = 4096  # of the form
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Fauxward</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
<style>body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 22rem; margin: 18vh auto; padding: 0 1rem }}
input, button {{ font: inherit; box-sizing: border-box; width: 100%; padding: .5rem; margin: .3rem 0 .8rem }}
button {{ background: #0072B2; color: white; border: 0; border-radius: 6px }} p {{ color: #D55E00 }}</style>
<h1>Fauxward</h1><form method="post"><label>Password
<input type="password" name="password" autocomplete="current-password" autofocus></label>
<button>Sign in</button></form><p role="alert">{message}</p></html>"""


class RequireLogin:
    """ASGI middleware. Sessions are kept in memory, so they end when the dashboard stops."""

    def __init__(self, app: ASGIApp, password: str) -> None:
        self.app, self.password = app, password
        self.cookie = f"fauxward-{secrets.token_hex(4)}"  # browsers share a host's cookies among its ports
        self.sessions: dict[str, float] = {}  # when each ends
        self.guessing = asyncio.Lock()  # one wrong guess a second, over all visitors

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == OPEN or self._is_signed_in(HTTPConnection(scope)):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose(1008)(scope, receive, send)
        else:
            request = Request(scope, receive)
            response = await self._sign_in(request) if request.method == "POST" else _form()
            await response(scope, receive, send)

    def _is_signed_in(self, connection: HTTPConnection) -> bool:
        return self.sessions.get(connection.cookies.get(self.cookie, ""), 0) > time.time()

    async def _sign_in(self, request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MOST_BYTES:
                return _form()
        given = parse_qs(body.decode(errors="replace")).get("password", [""])[0]
        async with self.guessing:
            if not self.password or not hmac.compare_digest(given.encode(), self.password.encode()):
                await asyncio.sleep(1)
                return _form("That is not the password.")
        self.sessions = {token: end for token, end in self.sessions.items() if end > time.time()}
        self.sessions[token := secrets.token_urlsafe(32)] = time.time() + SESSION_SECONDS
        response = RedirectResponse(f"?{request.url.query}", 303)  # the same page, wherever a proxy has put it
        secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
        response.set_cookie(self.cookie, token, httponly=True, samesite="lax", secure=secure)
        return response


def _form(message: str = "") -> Response:
    headers = {"Cache-Control": "no-store", "X-Frame-Options": "DENY"}
    return HTMLResponse(PAGE.format(message=html.escape(message)), 401, headers)
