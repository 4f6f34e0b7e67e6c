"""The window is the most that a model can read at once. Some servers drop the rest, and do not say so."""

from anthropic import Anthropic

# `connect` leaves a known window among a client's headers, so that an agent that is given only the client finds it.
HEADER = "x-agentlab-window"
SMALLEST = 2048  # tokens; no server's window is smaller


def window_of(client: Anthropic) -> int:
    """In tokens, or 0 if it is not known."""
    return int(str(client.default_headers.get(HEADER, 0)))


def shortfall(model: str, sent: int, read: int) -> str:
    """A warning, if a server counted far fewer tokens than we estimate were sent. Otherwise an empty string."""
    if model.startswith("claude"):
        return ""  # Claude refuses a request that is too long
    if read == 0 or sent < 2 * SMALLEST:
        return ""
    # The estimate is for Claude. Other models pack up to twice as much into a token, which is no loss.
    if read > sent / 3:
        return ""
    return (
        f"The server read only {read:,} tokens of an estimated {sent:,}. Its window is probably too small, so the "
        "model has not seen the oldest messages. For Ollama, use the source `ollama`, and raise AGENTLAB_WINDOW "
        "if you must. For another server, set AGENTLAB_WINDOW to the size of its window."
    )
