"""Browses and queries with psycopg 3, and prints what it saw, a line each."""

from datetime import date, datetime, timezone
from decimal import Decimal

import psycopg
from psycopg.types import TypeInfo

VALUES = (
    9007199254740993,
    "Baker's café",
    True,
    0.1,
    Decimal("12345678901234567890.05"),
    date(2024, 2, 29),
    datetime(2024, 2, 29, 13, 14, 15, 123456, timezone.utc),
    b"\x00\xff\\",
)
SAME = """SELECT * FROM every_type
    WHERE id = %s AND label = %s AND ok = %s AND ratio = %s AND price = %s AND day = %s AND at = %s AND bytes = %s"""
TABLES = "SELECT table_name FROM information_schema.tables WHERE table_schema = ANY(%s) ORDER BY 1"
COLUMNS = "SELECT ordinal_position, column_name, data_type FROM information_schema.columns WHERE table_name = %s ORDER BY 1"

with psycopg.connect() as connection:
    print("tables", connection.execute(TABLES, [["public"]]).fetchall())
    print("columns", connection.execute(COLUMNS, ["every_type"], binary=True).fetchall())
    print("type", TypeInfo.fetch(connection, "int8"), TypeInfo.fetch(connection, "hstore"))
    among = "SELECT id FROM every_type WHERE id = ANY(%b) AND label = ANY(%b) AND at <> ALL(%b)"
    print("among", connection.execute(among, [[1, VALUES[0]], [None, VALUES[1]], [datetime.now(timezone.utc)]]).fetchall())
    for binary in (False, True, False, True):
        print("same", connection.execute(SAME, VALUES, prepare=True, binary=binary).fetchall() == [VALUES])
        nulls = connection.execute("SELECT * FROM every_type WHERE id = %s", [2], prepare=True, binary=binary)
        print("nulls", nulls.fetchall())
