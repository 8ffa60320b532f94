# Browses and queries with RPostgreSQL, and prints what it saw.
library(DBI)
options(width = 200, digits = 15, digits.secs = 6)

connection <- dbConnect(RPostgreSQL::PostgreSQL())
print("every_type" %in% dbListTables(connection))
print(c(dbExistsTable(connection, "every_type"), dbExistsTable(connection, "payroll")))
print(dbListFields(connection, "every_type"))
for (id in c("9007199254740993", "2")) {
  print(dbGetQuery(connection, "SELECT * FROM every_type WHERE id = $1", id))
}
invisible(dbDisconnect(connection))
