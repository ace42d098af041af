from wakeboard.models.records.attachment import Attachment
from wakeboard.models.storage.query import NamedQuery

# These find attachments in every state.
ATTACHMENT = NamedQuery(Attachment, "SELECT * FROM attachments WHERE id = wanted.id", id="text")
ATTACHMENTS_OF_CARD = NamedQuery(Attachment, "SELECT * FROM attachments WHERE card_id = wanted.card", card="text")
ATTACHMENTS_OF_TREE = NamedQuery(Attachment, "SELECT * FROM attachments WHERE root_id = wanted.root", root="text")
