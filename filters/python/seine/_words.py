def counted(count: int, noun: str) -> str:
    """Such as "1 request" and "2500 requests"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"
