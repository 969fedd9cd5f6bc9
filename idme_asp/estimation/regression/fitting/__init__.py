"""From a plan and rows to estimates: fit forwards, then correct backwards."""
