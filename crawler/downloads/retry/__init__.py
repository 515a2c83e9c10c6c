"""Tries a failed request again, waits as the server asks, and gives up on a host that keeps failing."""
