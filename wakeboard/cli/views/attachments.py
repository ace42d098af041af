"""Attachments, in a list."""

from wakeboard.cli.output import Cell, dim
from wakeboard.cli.times import local
from wakeboard.client import Attachment
from wakeboard.client.text import one_line

HEADINGS = ("id", "size", "by", "added", "name")


def attachment_row(attachment: Attachment) -> list[Cell]:
    author, name = one_line(attachment.author.name), one_line(attachment.name)
    return [dim(attachment.id), file_size(attachment.size), author, local(attachment.created_at), name]


def file_size(size: int) -> str:
    if size < 1024:
        return f"{size} B"
    return f"{size / 1024:.0f} KB" if size < 1024**2 else f"{size / 1024**2:.1f} MB"
