"""Files on cards. A file's record changes on the write path, and its bytes are stored in chunks beside it."""
