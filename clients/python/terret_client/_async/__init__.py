"""The asynchronous client. `clients/generate` makes the blocking one in `_sync` from these files."""
