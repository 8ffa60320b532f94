import java.sql.*;
import java.util.*;

/** Browses and queries with the PostgreSQL JDBC driver, and prints what it saw, a line each. */
public class Jdbc {
  public static void main(String[] args) throws Exception {
    Map<String, String> env = System.getenv();
    String url = "jdbc:postgresql://" + env.get("PGHOST") + ":" + env.get("PGPORT") + "/" + env.get("PGDATABASE");
    try (Connection connection = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
      browse(connection.getMetaData());
      System.out.println("session " + connection.getCatalog() + " " + connection.getSchema() + " " + connection.isValid(9));
      query(connection);
    }
  }

  static void browse(DatabaseMetaData catalog) throws SQLException {
    try (ResultSet names = catalog.getCatalogs()) {
      while (names.next()) if (names.getString(1).equals("samovar")) System.out.println("catalog samovar");
    }
    print("schema", catalog.getSchemas(null, "pub%"), "TABLE_SCHEM");
    print("table", catalog.getTables(null, "public", "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE");
    print("column", catalog.getColumns(null, "public", "every_type", "%"),
        "ORDINAL_POSITION", "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME", "COLUMN_SIZE", "IS_NULLABLE");
    print("primary key", catalog.getPrimaryKeys(null, "public", "every_type"), "COLUMN_NAME");
    print("imported key", catalog.getImportedKeys(null, "public", "every_type"), "FK_NAME");
    print("exported key", catalog.getExportedKeys(null, "public", "every_type"), "FK_NAME");
    print("index", catalog.getIndexInfo(null, "public", "every_type", false, true), "INDEX_NAME");
    print("row identifier", catalog.getBestRowIdentifier(null, "public", "every_type", 0, true), "COLUMN_NAME");
    print("procedure", catalog.getProcedures(null, "public", "%"), "PROCEDURE_NAME");
    print("function", catalog.getFunctions(null, "public", "%"), "FUNCTION_NAME");
    print("user type", catalog.getUDTs(null, "public", "%", new int[] {Types.DISTINCT}), "TYPE_NAME");
    catalog.getTablePrivileges(null, "public", "every_type").close();
    try (ResultSet types = catalog.getTypeInfo()) {
      while (types.next()) if (types.getString(1).equals("int8")) System.out.println("type int8 " + types.getInt(2));
    }
    System.out.println("longest name " + catalog.getMaxTableNameLength());
    System.out.println("keywords " + !catalog.getSQLKeywords().isEmpty());
    System.out.println("isolation " + catalog.getDefaultTransactionIsolation());
  }

  /** The driver prepares on the server, and changes to binary values, from the fifth run on. */
  static void query(Connection connection) throws SQLException {
    String sql = "SELECT * FROM every_type WHERE id = ? AND label = ? AND ok = ? AND ratio = ? AND price = ?"
        + " AND day = ? AND at = ? AND bytes = ?";
    try (PreparedStatement same = connection.prepareStatement(sql);
        PreparedStatement byId = connection.prepareStatement("SELECT * FROM every_type WHERE id = ?")) {
      for (int run = 0; run < 7; run++) {
        same.setLong(1, 9007199254740993L);
        same.setString(2, "Baker's café");
        same.setBoolean(3, true);
        same.setDouble(4, 0.1);
        same.setBigDecimal(5, new java.math.BigDecimal("12345678901234567890.05"));
        same.setObject(6, java.time.LocalDate.parse("2024-02-29"));
        same.setObject(7, java.time.OffsetDateTime.parse("2024-02-29T13:14:15.123456Z"));
        same.setBytes(8, new byte[] {0, -1, 92});
        printRows(same);
        byId.setInt(1, 2);
        printRows(byId);
      }
      try (PreparedStatement among = connection.prepareStatement("SELECT * FROM every_type WHERE id = ANY(?)")) {
        among.setArray(1, connection.createArrayOf("int8", new Long[] {1L, null, 2L}));
        printRows(among);
      }
      ResultSetMetaData columns = byId.getMetaData();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        System.out.println("result " + columns.getColumnName(i) + " " + columns.getColumnTypeName(i));
      }
    }
  }

  static void printRows(PreparedStatement statement) throws SQLException {
    try (ResultSet rows = statement.executeQuery()) {
      while (rows.next()) {
        System.out.println("row " + Arrays.asList(rows.getObject(1), rows.getObject(2), rows.getObject(3),
            rows.getObject(4), rows.getObject(5), rows.getObject(6),
            rows.getObject(7, java.time.OffsetDateTime.class), Arrays.toString(rows.getBytes(8))));
      }
    }
  }

  static void print(String what, ResultSet rows, String... columns) throws SQLException {
    try (rows) {
      while (rows.next()) {
        StringBuilder line = new StringBuilder(what);
        for (String column : columns) line.append(' ').append(rows.getString(column));
        System.out.println(line);
      }
    }
  }
}
