"""The fictional shop behind the desk. Your own API takes its place."""
