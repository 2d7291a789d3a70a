"""Separate what a person wrote from what they pasted."""


def own_prose(message: str) -> str:
    """Return the verbatim pieces of `message` that the person wrote, joined by newlines."""
    kept = []
    fenced = False
    for line in message.splitlines():
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif not fenced and line.strip() and not line.lstrip().startswith(">"):
            kept.append(line.strip())
    return "\n".join(kept)
