"""Exits with 0 if this Python can draw the report."""

import sys

import matplotlib

sys.exit(tuple(map(int, matplotlib.__version__.split(".")[:2])) < (3, 6))
