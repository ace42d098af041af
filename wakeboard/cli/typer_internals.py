"""The only use of Typer's private API. tests/cli/test_shells.py fails if it moves."""

import sys


def fix_zsh_completion() -> None:
    """Makes the first Tab in zsh complete. zsh loads the script at that Tab, and Typer's only defines a function."""
    scripts = getattr(sys.modules.get("typer._completion_shared"), "_completion_scripts", {})
    if "zsh" in scripts:
        scripts["zsh"] += "if [[ $funcstack[1] == _%(prog_name)s ]]; then %(complete_func)s; fi\n"
