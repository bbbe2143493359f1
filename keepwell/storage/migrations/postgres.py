"""The part of the first migration that only PostgreSQL needs. Once released, it never changes."""

from alembic import op


def create_counters() -> None:
    for name in ("change", "passage", "scope"):
        op.execute(f"CREATE SEQUENCE {name}_number")
    op.execute("CREATE TABLE erasure (transaction xid8 PRIMARY KEY)")
    # SQLite's integers have 64 bits as they are.
    op.execute("ALTER TABLE audit ALTER COLUMN id TYPE bigint")
    op.execute("ALTER SEQUENCE audit_id_seq AS bigint")


def create_keyword_index() -> None:
    """Terms arrive analysed and separated by spaces. A trigger keeps a posting for each."""
    op.execute(
        """CREATE TABLE keyword (
            passage_id bigint NOT NULL, scope_id integer NOT NULL, uses integer NOT NULL,
            length integer NOT NULL, term varchar NOT NULL,
            PRIMARY KEY (scope_id, term, passage_id) INCLUDE (uses, length))"""
    )
    op.execute("CREATE INDEX keyword_total ON passage (scope_id) INCLUDE (length)")
    op.execute(
        """CREATE FUNCTION keyword_post() RETURNS trigger LANGUAGE plpgsql
        SET search_path FROM CURRENT AS $$
        DECLARE word varchar;
        BEGIN
            IF TG_OP <> 'INSERT' THEN
                FOREACH word IN ARRAY string_to_array(old.terms, ' ') LOOP
                    DELETE FROM keyword
                    WHERE scope_id = old.scope_id AND term = word AND passage_id = old.id;
                END LOOP;
            END IF;
            IF TG_OP <> 'DELETE' THEN
                INSERT INTO keyword
                SELECT new.id, new.scope_id, count(*), new.length, term
                FROM unnest(string_to_array(new.terms, ' ')) AS term GROUP BY term;
            END IF;
            RETURN NULL;
        END $$"""
    )
    op.execute(
        """CREATE TRIGGER keyword_post AFTER INSERT OR UPDATE OR DELETE ON passage
        FOR EACH ROW EXECUTE FUNCTION keyword_post()"""
    )


def use_pgvector() -> None:
    op.execute("ALTER TABLE vector ALTER COLUMN data TYPE halfvec USING NULL")
    # Otherwise a wide model's vectors are kept apart from their rows, at a look-up each.
    op.execute("ALTER TABLE vector ALTER COLUMN data SET STORAGE MAIN")
