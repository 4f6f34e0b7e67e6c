"""What to do about a failed request, in one line."""

import anthropic

from agentlab.trace import Trace

NO_WORKSPACE = (
    "This key belongs to no workspace. Make a key inside a workspace in the Claude Console, or set "
    "ANTHROPIC_WORKSPACE_ID to the id of one."
)


def advice(error: anthropic.AnthropicError) -> str:
    if isinstance(error, anthropic.APIConnectionError):
        address = error.request.url.netloc.decode()
        if isinstance(error, anthropic.APITimeoutError):
            return f"{address} did not answer in time. Check that the server is running, and is not overloaded."
        return f"Nothing answers at {address}. Start the server, or check the address."
    if isinstance(error, anthropic.AuthenticationError):
        return "The key was refused. Check ANTHROPIC_API_KEY (or AGENTLAB_SERVER_KEY, for a server of your own)."
    message = Trace().scrub(str(getattr(error, "api_message", None) or error))
    said = " ".join(message.split())[:600]
    if not isinstance(error, anthropic.APIStatusError) or error.response.headers.get("x-agentlab") == "protocol":
        return said  # these are our own words
    if "anthropic-workspace-id" in said:
        return f"{NO_WORKSPACE} ({said})"
    if isinstance(error, anthropic.NotFoundError):
        return f"The model or the address was not found ({said}). Name a model with --model or AGENTLAB_MODEL."
    return f"The request was refused: {said}"
