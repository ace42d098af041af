import pytest

from wakeboard.team import TeamFileError, load_team
from wakeboard.team.checks import task_order

CLEAN = '''\
[[agents]]
name = "lead"
ceo = true
roster = [
    "writer",
]
instructions = """
Plan the work.
[[agents]]
name = "not a real table"
"""
budget = { usd = 20, period = "day" }
runner = { kind = "claude-code", timeout = "30m" }

[[agents]]
name = "writer"
tools = ["board_read", "board_write"]

[agents.runner]
kind = "command"
argv = ["python", "writer.py"]
cwd = "work"
env = { MixedCase = "kept" }

[[tasks]]
key = "draft"
title = "Draft the report"
assignee = "writer"
blocked_by = ["outline"]

[[tasks]]
key = "outline"
title = "Outline the report"

[[schedules]]
agent = "lead"
cron = "0 9 * * mon-fri"
timezone = "Europe/Paris"
prompt = "Look over the board."
'''


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "team.toml").write_bytes(text.encode(encoding))
        return load_team(tmp_path / "team.toml")

    return load


def test_reads_every_section(load, tmp_path):
    team = load(CLEAN)
    lead, writer = team.agents
    assert (lead.budget.as_budget().micro_usd, lead.runner.timeout) == (20_000_000, 1800)
    assert (lead.runner.cwd, writer.runner.cwd) == (tmp_path, tmp_path / "work")
    assert writer.runner.env == {"MixedCase": "kept"}
    assert [team.tasks[index].key for index in task_order(team)] == ["outline", "draft"]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("[[tasks]]", "[[Tasks]]").replace("title =", "TITLE =").replace("blocked_by", "Blocked-By"),
        CLEAN.replace('kind = "claude-code"', 'Kind = "Claude_Code"').replace('"day"', '"DAY"'),
        CLEAN.replace("Europe/Paris", "europe/paris").replace("board_read", "Board_Read"),
        CLEAN.replace('"writer"', '" writer "').replace("0 9 * *", "0  9\t* *"),
    ],
    ids=["bom", "crlf", "keys", "words", "zone and tool", "spaces"],
)
def test_a_file_as_people_save_it_equals_the_clean_one(load, saved):
    assert load(saved).model_dump() == load(CLEAN).model_dump()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("right", "wrong", "line", "says"),
    [
        ("assignee =", "asignee =", 28, "Unknown key `asignee`. Did you mean 'assignee'?"),
        ("[[schedules]]", "[[schedule]]", 35, "Did you mean 'schedules'?"),
        ("[[schedules]]", "[schedules]", 35, "double brackets"),
        ("cwd =", "cdw =", 22, "Unknown key `cdw`"),
        ('timeout = "30m"', 'timeout = "soon"', 13, "not a length of time"),
        ('timeout = "30m"', 'argv = ["x"]', 13, "Unknown key `argv`"),
        ('kind = "command"', 'kind = "shell"', 20, "must be one of"),
        ('kind = "command"', "", 19, "needs a `kind`"),
        ('argv = ["python", "writer.py"]', "", 19, "`argv` is missing"),
        ('"claude-code"', '"codex"', 12, "would never stop it"),
        ('"claude-code"', '"acp", preset = "Gemini"', 12, "gemini reports only tokens"),
        ('"claude-code"', '"acp", program = "qwen"', 12, "qwen is not known to report usage"),
        ('"claude-code"', '"acp", preset = "gemeni"', 13, "'gemini'"),
        ('"claude-code"', '"acp"', 13, "a `program`, or a `preset`"),
        ("usd = 20", "usd = -1", 12, "greater than or equal to 0"),
        ("usd = 20,", "", 12, "needs `usd`, `tokens` or both"),
        ('    "writer",', '    "writer",\n    "writter",', 6, "no agent named 'writter'. Did you mean 'writer'?"),
        ('"board_write"', '"board_wrote"', 17, "`tools`"),
        ('name = "writer"', 'name = "writer"\nceo = true', 17, "Only one agent can be the CEO"),
        ('name = "writer"', 'name = "writer"\nboard = true', 29, "not seated on this task's board"),
        ('name = "writer"', 'name = "wri\\tter"', 16, "one line"),
        ('    "writer",', '    "writer",' * 501, 4, "at most 500"),
        ('name = "writer"', 'name = "LEAD"', 16, "already an agent named"),
        ('["outline"]', '["outlines"]', 29, "no task with the key 'outlines'"),
        ('key = "outline"', 'key = "outline"\nblocked_by = ["Draft"]', 29, "cycle: draft -> outline -> draft"),
        ('key = "outline"', 'key = "outline"\nboard = "writer"', 29, "on another board"),
        ('"Draft the report"', f'"{"x" * 201}"', 27, "at most 200"),
        ('"Draft the report"', '"a\\u0000b"', 27, "NUL"),
        ('"Draft the report"', "Draft the report", 27, "not valid TOML"),
        ("0 9 * * mon-fri", "0 25 * * *", 37, "bad hour"),
        ("0 9 * * mon-fri", "0 0 9 * * *", 37, "five fields"),
        ("Europe/Paris", "Europe/Pariss", 38, "Did you mean 'Europe/Paris'?"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, right, wrong, line, says, ending):
    with pytest.raises(TeamFileError) as raised:
        load(CLEAN.replace(right, wrong).replace("\n", ending))
    assert [m for m in str(raised.value).splitlines() if f"team.toml:{line}: " in m and says in m], raised.value


def test_mistakes_come_together_in_the_order_of_their_lines(load):
    with pytest.raises(TeamFileError, match=r"(?s):3: Unknown key `cep`.*:4: `name` is missing"):
        load('agents = [\n  { name = "a" },\n  { name = "b", cep = true },\n  { ceo = true },\n]')


def test_a_flood_of_mistakes_is_cut_short_and_says_so(load):
    tasks = "".join(f'[[tasks]]\nkey = "{number}"\ntitle = "A task"\nassignee = "gone"\n' for number in range(200))
    with pytest.raises(TeamFileError, match="There are more mistakes") as raised:
        load(tasks)
    assert str(raised.value).count("no agent named 'gone'") == 50


def test_an_empty_file_another_encoding_and_a_missing_file_are_named(load, tmp_path):
    with pytest.raises(TeamFileError, match="is empty"):
        load("")
    with pytest.raises(TeamFileError, match="Save the file as UTF-8"):
        load(CLEAN, "utf-16")
    with pytest.raises(TeamFileError, match="No such file"):
        load_team(tmp_path / "other.toml")
