"""Writes compiled models, and the test server, as sources for other builds."""
