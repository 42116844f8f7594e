"""The blocking client. `clients/generate` makes these files from those in `_async`."""
