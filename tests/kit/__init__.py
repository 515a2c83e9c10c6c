"""What the tests share: a loopback site, a harvest folder, and the way to public data."""
