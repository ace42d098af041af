from wakeboard.models.records.board import Board
from wakeboard.models.storage.query import NamedQuery

BOARD = NamedQuery(Board, "SELECT * FROM boards WHERE id = wanted.id", id="text")
