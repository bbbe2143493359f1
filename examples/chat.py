"""A chat loop with a lasting memory. Run it twice: python examples/chat.py"""

import sys
import uuid

from keepwell import Memory


def answer(briefing: str, message: str) -> str:
    """Put your model here, with the briefing in its system prompt."""
    return f"A model would answer {message!r} knowing this:\n{briefing}"


def main() -> None:
    thread = f"chat-{uuid.uuid4().hex[:8]}"
    with Memory(agent="chat-example") as memory:
        print("Say something; end with Ctrl-D.")
        for message in filter(None, map(str.strip, sys.stdin)):
            reply = answer(memory.context(message, thread=thread).text, message)
            print(reply, flush=True)
            turns = [{"role": "user", "content": message}, {"role": "assistant", "content": reply}]
            memory.record(thread, turns)
        memory.maintain()  # finish extracting, rather than leave it to the next process


if __name__ == "__main__":
    main()
