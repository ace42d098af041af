"""A night's work for the real Claude Code and Codex, with a scripted model and all that a night brings.

`scripts/bench night` runs the full plan, and tests/worker/test_night.py a short one.

| file | job |
| --- | --- |
| `plan` | The seeded cards and troubles |
| `project` | The repository, its check, and the team file that `wakeboard init` writes for it |
| `model` | What the scripted models do |
| `running` | The server and the worker, from the first card to the morning |
| `audit` | What git says of the result |
"""
