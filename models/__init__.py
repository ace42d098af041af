"""The domain: tables, pure rules, commands and queries. It knows nothing of HTTP or GraphQL."""

if __name__ != "wakeboard.models":
    raise ImportError("Import this as wakeboard.models. Under a second name it would define every class twice.")
