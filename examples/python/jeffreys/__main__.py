"""`python -m jeffreys` is the tool."""

from ._command import main

main()
