"""For redaction: its record, whose an import is, and a search index that follows a changed comment."""

from tortoise import fields, migrations
from tortoise.fields.base import OnDelete
from tortoise.indexes import Index
from tortoise.migrations import operations as ops

SQL = """
UPDATE imports SET organization_id = (SELECT min(id) FROM organizations HAVING count(*) = 1);

CREATE FUNCTION forget_comment() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    DELETE FROM card_words WHERE board_id = OLD.board_id AND part = OLD.number
    AND card_number = (SELECT number FROM cards WHERE id = OLD.card_id);
    RETURN NEW;
END $$;
CREATE TRIGGER forget_changed BEFORE UPDATE OF body ON comments FOR EACH ROW EXECUTE FUNCTION forget_comment();
CREATE TRIGGER index_changed AFTER UPDATE OF body ON comments FOR EACH ROW EXECUTE FUNCTION index_comment();
"""


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0005_applied_entries")]

    initial = False

    operations = [
        ops.CreateModel(
            name="RedactionRow",
            fields=[
                ("id", fields.CharField(primary_key=True, unique=True, db_index=True, max_length=64)),
                (
                    "organization",
                    fields.ForeignKeyField(
                        "wakeboard.OrganizationRow",
                        source_field="organization_id",
                        db_constraint=True,
                        to_field="id",
                        related_name=False,
                        on_delete=OnDelete.NO_ACTION,
                    ),
                ),
                ("exposed_since", fields.DatetimeField(auto_now=False, auto_now_add=False)),
                ("at", fields.DatetimeField(auto_now=False, auto_now_add=False)),
            ],
            options={
                "table": "redactions",
                "app": "wakeboard",
                "indexes": [Index(fields=["organization_id", "at"])],
                "pk_attr": "id",
            },
            bases=["Model"],
        ),
        ops.AddField(
            model_name="ImportRow",
            name="organization",
            field=fields.ForeignKeyField(
                "wakeboard.OrganizationRow",
                source_field="organization_id",
                null=True,
                db_constraint=True,
                to_field="id",
                related_name=False,
                on_delete=OnDelete.NO_ACTION,
            ),
        ),
        ops.RunSQL(SQL),
    ]
