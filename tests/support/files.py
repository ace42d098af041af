"""Files to attach, and short ways to attach and fetch them."""

import random
import struct
import zlib

MEGABYTE = 1024 * 1024


def noise(size):
    return random.Random(size).randbytes(size)


def png(width=40, height=30):
    def part(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    pixels = zlib.compress((b"\0" + b"\x54\x57\xd6" * width) * height)
    return b"\x89PNG\r\n\x1a\n" + part(b"IHDR", header) + part(b"IDAT", pixels) + part(b"IEND", b"")


async def upload(org, card_id, data=b"A file", name="a.txt", **headers):
    """The HTTP response."""
    async with org.http() as http:
        return await http.post("/attachments", params={"card": card_id, "name": name}, content=data, headers=headers)


async def attach(org, card_id, data=b"A file", name="a.txt"):
    response = await upload(org, card_id, data, name)
    assert response.status_code == 201, response.text
    return response.json()["id"]


async def download(org, attachment_id):
    async with org.http() as http:
        return await http.get(f"/attachments/{attachment_id}")


async def names_on(org, card_id):
    found = await org.gql("query($id: ID!) { card(id: $id) { attachments { name } } }", id=card_id)
    return [each["name"] for each in found["card"]["attachments"]]
