from wakeboard.models.records.note import Note, Notebook
from wakeboard.models.storage.query import NamedQuery

NOTEBOOK = NamedQuery(Notebook, "SELECT * FROM notebooks WHERE id = wanted.id", id="text")
NOTE = NamedQuery(Note, "SELECT * FROM notes WHERE id = wanted.id", id="text")
CURRENT_WITH_DIGEST = NamedQuery(
    Note,
    "SELECT * FROM notes WHERE notebook_id = wanted.notebook AND digest = wanted.digest AND superseded_by IS NULL",
    notebook="text",
    digest="text",
)
