"""The `acp` runner, for any agent that speaks the Agent Client Protocol. Only a team that has one imports this.

`process.py` speaks the protocol. `gemini.py`, `opencode.py` and `hermes.py` add what those programs need besides.
"""
