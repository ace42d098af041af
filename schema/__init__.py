"""The GraphQL schema and its transports. Resolvers translate and hold no rule."""

if __name__ != "wakeboard.schema":
    raise ImportError("Import this as wakeboard.schema. Under a second name it would define every class twice.")
