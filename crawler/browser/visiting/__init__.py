"""One visit: where the page may go, when it is ready, and how it is scrolled and clicked."""
