"""Browses with SQLAlchemy and reads with pandas, and prints what they saw, a line each."""

import pandas
import sqlalchemy

for driver in ("psycopg", "psycopg2"):
    engine = sqlalchemy.create_engine(f"postgresql+{driver}://")
    catalog = sqlalchemy.inspect(engine)
    print("schema", catalog.default_schema_name, "public" in catalog.get_schema_names())
    print("tables", sorted(catalog.get_table_names()), catalog.get_view_names())
    print("has", catalog.has_table("every_type"), catalog.has_table("payroll"))
    print("columns", catalog.get_columns("every_type"))
    table = sqlalchemy.Table("every_type", sqlalchemy.MetaData(), autoload_with=engine)
    print("table", repr(table), table.indexes, table.foreign_keys)

    frame = pandas.read_sql_table("every_type", engine)
    print("frame", frame.dtypes.astype(str).to_dict(), frame.to_dict("records"))
    with engine.connect() as connection:
        row = connection.execute(table.select().where(table.c.ok)).one()
        same = table.select().where(*(column == value for column, value in zip(table.c, row)))
        # psycopg 3 prepares a statement on its sixth run.
        for _ in range(7):
            print("same", pandas.read_sql(same, connection).to_dict("records"))
