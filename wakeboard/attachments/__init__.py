"""The HTTP routes that carry attachments' bytes, which no JSON API can stream."""
