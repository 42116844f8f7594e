"""A transport that reaches the real server, keeps a record, and loses what a test tells it to."""

import httpx


class Network(httpx.BaseTransport):
    def __init__(self):
        self.requests = []
        self.statuses = []
        self.faults = []
        """Each takes the place of one request. It is given the request and a function that sends it."""
        self._real = httpx.HTTPTransport()

    def handle_request(self, request):
        self.requests.append(request)
        response = self.faults.pop(0)(request, self._send) if self.faults else self._send(request)
        self.statuses.append(response.status_code)
        return response

    def close(self):
        self._real.close()

    def _send(self, request):
        return self._real.handle_request(request)


def deliver(request, send):
    return send(request)


def lose_response(request, send):
    send(request).read()
    raise httpx.ReadError("the response was lost")


def lose_request(meanwhile):
    def fault(request, send):
        meanwhile()
        raise httpx.WriteError("the request was lost")

    return fault


def respond(status, **parts):
    return lambda request, send: httpx.Response(status, **parts)


def rewrite_stream(rewrite):
    """The stream closes cleanly after the rewritten bytes, as it may behind a proxy."""

    def fault(request, send):
        return httpx.Response(200, headers={"content-type": "text/event-stream"}, content=rewrite(send(request).read()))

    return fault
