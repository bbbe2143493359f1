"""What an optional LLM adds, one task to a file.

The local path never waits for any of it. The model is trusted with nothing: it sees only what
`outbound` lets through, and `grounding` checks what it says against what it was shown.
"""

from keepwell.service.assisted.checkup import check_endpoint
from keepwell.service.assisted.rewriting import rewrites
from keepwell.service.assisted.rounds import Assisted, assist

__all__ = ["Assisted", "assist", "check_endpoint", "rewrites"]
