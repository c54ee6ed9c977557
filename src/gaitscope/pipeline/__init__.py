"""What the public functions share: telling inputs apart, reading any of them, and running many at a time."""
