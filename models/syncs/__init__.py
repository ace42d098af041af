"""Cards that stand for things in another system, such as issues on GitHub. A gateway does the talking to it."""
