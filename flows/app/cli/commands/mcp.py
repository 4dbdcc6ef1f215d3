"""Serve the memory tools over MCP, on stdio. `memwell init` registers it with your agents."""

import argparse
import asyncio

from memwell.pipeline.memory import Memory

EXAMPLES = """
claude mcp add --scope user memwell -- memwell mcp
codex mcp add memwell -- memwell mcp
"""


def configure(parser: argparse.ArgumentParser) -> None:
    """It has no options of its own."""


def run(args: argparse.Namespace) -> int:
    from memwell.flows.app.agents.mcp_server import serve

    with Memory(args.home) as memory:
        asyncio.run(serve(memory))
    return 0
