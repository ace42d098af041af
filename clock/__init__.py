"""The sweep, with a file for each duty."""

if __name__ != "wakeboard.clock":
    raise ImportError("Import this as wakeboard.clock. Under a second name it would define every class twice.")
