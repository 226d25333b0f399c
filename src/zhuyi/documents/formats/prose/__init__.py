"""Running text: plain, Markdown and HTML."""
