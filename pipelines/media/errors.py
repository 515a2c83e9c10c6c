class Unreadable(Exception):
    """An image or clip is damaged, or beyond a limit. The message completes "FILE: ..."."""
