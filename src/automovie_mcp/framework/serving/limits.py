"""What one request may hold, on every transport."""

MAX_REQUEST_BYTES = 64 * 1024 * 1024
MAX_NESTING = 200
"""Where pydantic's JSON parser, which reads every request, stops."""

TOO_LARGE = (
    f"The request is over the limit of {MAX_REQUEST_BYTES >> 20} MiB. "
    "Send less at a time, or pass the path of a file."
)
TOO_DEEP = f"The request is nested deeper than the limit of {MAX_NESTING} levels."

END_OF_INPUT_SECONDS = 5
"""After stdin closes, how long a server waits for an answer or progress before it gives up."""
GAVE_UP = (
    f"Input had ended, and the call was silent for {END_OF_INPUT_SECONDS} s, so it was cancelled. "
    "Keep stdin open until the answer comes, or use `automovie-mcp call`."
)
