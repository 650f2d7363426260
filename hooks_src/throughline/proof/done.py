from .claims import claim  # MOVED


def claims_done(message: str) -> bool:  # MOVED
    return bool(claim(message))
