"""Signs or verifies one message with the official library. The secret is the argument, and the message is on stdin."""

import json
import sys
from datetime import datetime, timezone

from standardwebhooks import Webhook

webhook = Webhook(sys.argv[1])
message = json.load(sys.stdin)
if "headers" in message:
    print(json.dumps(webhook.verify(message["body"], message["headers"])))
else:
    sent_at = datetime.fromtimestamp(message["timestamp"], timezone.utc)
    print(json.dumps(webhook.sign(message["id"], sent_at, message["body"])))
