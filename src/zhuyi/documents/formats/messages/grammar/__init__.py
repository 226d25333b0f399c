"""What a message holds besides words, in any file: placeholders, plural forms, markup and shortcut keys."""
