"""Posts a mail to the desk's webhook as a mail provider would, signed by Standard Webhooks."""

import argparse
import base64
import hmac
import os
import sys
import time
import uuid
from http.client import HTTPConnection
from pathlib import Path

SECRET = os.environ.get("MAIL_SECRET") or "whsec_ZGVtby1tYWlsLXNlY3JldC1jaGFuZ2UtbWU="


def signed_headers(body: bytes) -> dict[str, str]:
    delivery = str(uuid.uuid4())
    timestamp = str(int(time.time()))
    key = base64.b64decode(SECRET.removeprefix("whsec_"))
    signature = hmac.digest(key, f"{delivery}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": delivery,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mail", type=Path, help="a JSON file, such as samples/late-parcel.json")
    parser.add_argument("--port", type=int, default=7860, help="the desk's port")
    options = parser.parse_args()

    desk = HTTPConnection("127.0.0.1", options.port, timeout=30)
    try:
        body = options.mail.read_bytes()
        desk.request("POST", "/v1/webhooks/mail", body, {"Content-Type": "application/json", **signed_headers(body)})
        reply = desk.getresponse()
    except ConnectionRefusedError:
        sys.exit(f"error: no desk is at port {options.port}\n  start it with `python3 start.py`")
    except OSError as error:
        sys.exit(f"error: {error}")
    print(reply.read().decode())
    return 0 if reply.status == 202 else 1


if __name__ == "__main__":
    sys.exit(main())
