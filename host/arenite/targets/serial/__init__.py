"""Reaches a test server: frames, ports and emulators."""
