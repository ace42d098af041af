"""An event whose card still has the long note of its last event refers to the event that holds it."""

from tortoise import migrations
from tortoise.migrations import operations as ops

SQL = """
CREATE FUNCTION share_note() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE holder bigint;
BEGIN
    SELECT coalesce((snapshot->'note_in')::bigint, number) INTO holder FROM events
    WHERE card_id = NEW.card_id AND number < NEW.number ORDER BY number DESC LIMIT 1;
    IF (SELECT snapshot->'note' FROM events WHERE card_id = NEW.card_id AND number = holder) = NEW.snapshot->'note' THEN
        NEW.snapshot := (NEW.snapshot - 'note') || jsonb_build_object('note_in', holder);
    END IF;
    RETURN NEW;
END $$;
-- A short note is not worth two look-ups.
CREATE TRIGGER share_note BEFORE INSERT ON events FOR EACH ROW
    WHEN (octet_length(NEW.snapshot->>'note') > 200) EXECUTE FUNCTION share_note();
"""


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0006_redaction")]
    operations = [ops.RunSQL(SQL)]
