"""What a file is, judged from its bytes as they pass. Its name and its sender's word count for nothing."""

import codecs
import hashlib
import re

from wakeboard.models.records.attachment import AttachmentKind

_IMAGE_SIGNATURE = re.compile(
    rb"(?P<PNG>\x89PNG\r\n\x1a\n)|(?P<JPEG>\xff\xd8\xff)|(?P<GIF>GIF8[79]a)|(?P<WEBP>RIFF.{4}WEBP)", re.DOTALL
)


class Inspector:
    def __init__(self) -> None:
        self.size = 0
        self._hash = hashlib.sha256()
        self.kind = AttachmentKind.TEXT
        self._decoder = codecs.getincrementaldecoder("utf-8")()

    def take(self, chunk: bytes) -> None:
        if not self.size and (image := _IMAGE_SIGNATURE.match(chunk)):
            self.kind = AttachmentKind(image.lastgroup or "")
        self.size += len(chunk)
        self._hash.update(chunk)
        if self.kind is AttachmentKind.TEXT and not self._is_text(chunk):
            self.kind = AttachmentKind.BINARY

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def _is_text(self, chunk: bytes) -> bool:
        try:
            return "\0" not in self._decoder.decode(chunk)
        except UnicodeDecodeError:
            return False
