"""One memory of what was said, shipped and measured. Only these names are public API."""

from memwell.pipeline.errors import MemwellError
from memwell.pipeline.event import MemoryEvent
from memwell.pipeline.fact import Fact
from memwell.pipeline.memory import Memory

__all__ = ["Fact", "Memory", "MemoryEvent", "MemwellError"]
