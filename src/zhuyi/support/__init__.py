"""What any part may need: files, caches, locks, hardware, limits and notices."""
