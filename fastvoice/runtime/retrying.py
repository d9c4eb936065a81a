"""How long to wait before trying again what has failed outright."""

from stages.support.errors import BadInput

RETRY_S = (2, 4, 8, 15, 30)
# A setting stays bad until `restart`, but a disk that is not mounted yet, or too little memory, can look like one.
RETRY_BAD_INPUT_S = 300


def retry_s(failure: Exception, retries: int) -> float:
    return RETRY_BAD_INPUT_S if isinstance(failure, BadInput) else RETRY_S[min(retries, len(RETRY_S) - 1)]
