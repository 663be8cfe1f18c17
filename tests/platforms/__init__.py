"""Runs the builds for other platforms, and compares them with the native one."""
