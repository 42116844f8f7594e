"""Starts the order service and `terret serve`, on this computer only. Ctrl-C stops both."""

import argparse
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from shop.service import KEY, PORT, Service

TOKENS = "leo:leo-demo,ada:ada-demo,mia:mia-demo"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=7860, help="the desk's port")
    parser.add_argument("--orders-port", type=int, default=PORT, help="the order service's port")
    options = parser.parse_args()

    try:
        service = Service(options.orders_port)
    except OSError as error:
        sys.exit(
            f"error: cannot listen on port {options.orders_port}: {error.strerror}\n  choose another with --orders-port"
        )
    threading.Thread(target=service.serve_forever, daemon=True).start()
    print(f"The order service is at {service.url}")
    print("Sign in with leo-demo as the customer, or with mia-demo as the manager.", flush=True)

    variables = {
        "TERRET_TOKENS": TOKENS,
        "ORDERS_URL": service.url,
        "ORDERS_KEY": KEY,
        "TEAM_HOOK": f"{service.url}/team-chat",
    }
    command = ["terret", "serve", "--listen", f"127.0.0.1:{options.port}"]
    try:
        desk = subprocess.Popen(command, cwd=Path(__file__).parent, env=os.environ | variables)
    except FileNotFoundError:
        sys.exit("error: `terret` is not on the PATH")
    # The terminal gives Ctrl-C to the desk too. The service stays up until the desk's last runs have ended.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: desk.terminate())
    return desk.wait()


if __name__ == "__main__":
    sys.exit(main())
