"""Some chat templates open a reasoning block themselves, so the model's text has only its closing tag."""

import re

_TAG = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_LEFT_OPEN = re.compile(rf"<({_TAG})>\s*\Z")
CLOSING = re.compile(rf"</({_TAG})>")


def without_reasoning(prompt: str) -> str:
    """Close a block that the prompt ends in, as Qwen3's template does when thinking is off."""
    opening = _LEFT_OPEN.search(prompt)
    return f"{prompt[: opening.start()]}<{opening[1]}>\n\n</{opening[1]}>\n\n" if opening else prompt
