import random

from wakeboard.models.briefings.layout import Entry, Section, lay_out
from wakeboard.models.text import block_quoted


def test_what_fits_is_left_whole():
    sections = [
        Section("One", [Entry("Said:", "a\nb")], "Read on."),
        Section("Empty", []),
        Section("Two", [Entry("c")]),
    ]
    assert lay_out(sections) == "## One\nSaid:\n> a\n> b\n\n## Two\nc"


def test_invisible_characters_cannot_hide_or_reorder_text():
    assert block_quoted("a\x1b[2K\u202eb\U000e0041\tc") == "> a\ufffd[2K\ufffdb\ufffd\tc"


def test_any_sections_fit_stay_quoted_and_own_up_to_what_they_lose():
    chance = random.Random(1)
    for _ in range(200):
        sections = []
        for _ in range(chance.randint(1, 10)):
            texts = [chance.choice(["x", "\n", "x\n"]) * chance.choice([0, 1, 85, 170, 900]) + "Z" for _ in range(12)]
            entries = [
                Entry("- line", text, is_partial=chance.random() < 0.1) for text in texts[: chance.randint(1, 12)]
            ]
            sections.append(Section("Title", entries, "Read on.", chance.choice([1, 6, 1_000])))
        room = chance.choice([1_000, 4_000, 24_000])
        text = lay_out(sections, room)
        assert len(text) <= room
        assert all(line[:1] in ("", ">", "#", "-", "[") for line in text.splitlines())
        for section, shown in zip(sections, text.split("\n\n"), strict=True):
            is_whole = shown.count("Z") == len(section.entries) and not any(e.is_partial for e in section.entries)
            assert is_whole != ("Read on." in shown)
