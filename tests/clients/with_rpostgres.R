# Browses and queries with RPostgres, and prints what it saw.
library(DBI)
options(width = 200, digits = 15, digits.secs = 6)

connection <- dbConnect(RPostgres::Postgres())
print(sort(dbListTables(connection)))
print(c(dbExistsTable(connection, "every_type"), dbExistsTable(connection, "payroll")))
print(dbListFields(connection, "every_type"))
print(nrow(dbListObjects(connection, Id(schema = "public"))))
print(dbReadTable(connection, "every_type"))

same <- dbSendQuery(connection, "SELECT * FROM every_type WHERE id = $1 AND label = $2 AND ok = $3 AND ratio = $4
  AND price = $5 AND day = $6 AND at > $7 AND bytes = $8")
print(dbColumnInfo(same))
for (run in 1:3) {
  dbBind(same, list(
    bit64::as.integer64("9007199254740993"), "Baker's caf\u00e9", TRUE, 0.1, "12345678901234567890.05",
    as.Date("2024-02-29"), as.POSIXct("2024-02-29 13:14:15", tz = "UTC"), blob::blob(as.raw(c(0, 255, 92)))
  ))
  print(dbFetch(same))
}
dbClearResult(same)
dbDisconnect(connection)
