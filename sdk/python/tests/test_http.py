"""HTTP outside Wasm: faked, and against a server on loopback."""

import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer

from terret import Failure, http, testing

URL = "https://example.test"


class Teapot(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path == "/hang-up":
            return
        self.send_response_only(418)
        self.send_header("X-Seen", "a")
        self.send_header("X-Seen", "b")
        self.end_headers()
        self.wfile.write(body)


class Http(unittest.TestCase):
    def test_a_request_is_encoded_for_the_wire(self):
        params = {"q": "a&b c", "tag": [1, 2], "on": True, "off": None}
        with testing.fake_http(testing.response(json={"id": 1})) as sent:
            response = http.post(f"{URL}/é%20x?k=v#top", params=params, json=[1], headers={"X-A": "b"}, auth=("a", "b"))
        self.assertEqual(response.json(), {"id": 1})
        url = f"{URL}/%C3%A9%20x?k=v&q=a%26b%20c&tag=1&tag=2&on=true"
        headers = {"x-a": "b", "authorization": "Basic YTpi", "content-type": "application/json"}
        self.assertEqual(sent, [http.Request("POST", url, headers, b"[1]")])

    def test_a_malformed_request_is_never_sent(self):
        with testing.fake_http(testing.response()) as sent:
            for url in ["example.test", "ftp://example.test", f"{URL}:x", "https://a:b@example.test"]:
                with self.subTest(url), self.assertRaisesRegex(Failure, "bad_input"):
                    http.get(url)
            with self.assertRaisesRegex(Failure, "bad_input"):
                http.get(URL, headers={"a": "b\r\nc: d"})
        self.assertEqual(sent, [])

    def test_text_follows_the_charset(self):
        self.assertEqual(http.Response(200, {"content-type": "text/plain; charset=ISO-8859-1"}, b"\xe9").text, "é")
        self.assertEqual(http.Response(200, {"content-type": "text/plain; charset=none"}, b"\xc3\xa9").text, "é")

    def test_a_body_that_is_not_json_is_a_failure(self):
        with self.assertRaisesRegex(Failure, "upstream: .* 502"):
            testing.response(502, text="<html>").json()

    def test_any_status_is_a_response_and_a_broken_exchange_is_unavailable(self):
        with HTTPServer(("127.0.0.1", 0), Teapot) as server:
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            try:
                url = f"http://127.0.0.1:{server.server_port}"
                response = http.post(url, body="té")
                with self.assertRaisesRegex(Failure, "unavailable"):
                    http.post(f"{url}/hang-up", body="")
            finally:
                server.shutdown()
        self.assertEqual((response.status, response.ok, response.text), (418, False, "té"))
        self.assertEqual(response.headers, {"x-seen": "a, b"})
