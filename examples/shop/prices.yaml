# Blends our prices, from SQLite, with rivals' prices, from a CSV file, as the regular service `prices`.
# Test this in the workbench, and the optimized query shows the filter that SQLite was given:
#   SELECT product, rival, difference FROM prices WHERE category = 'tea'
transformation: prices
parameters:
  FILTER: { description: Filled in by query pushdown }
steps:
  - name: ours
    type: table-input
    connection: shop
    sql: SELECT sku, product, category, price FROM products WHERE ${FILTER}
    fields: { sku: string, product: string, category: string, price: number }

  - name: theirs
    type: csv-input
    file: rivals.csv
    fields: { sku: string, rival: string, rival_price: number }

  - { name: paired, type: join, from: ours, with: theirs, keys: [sku] }

  - name: compared
    type: calculate
    fields:
      difference: round(price - rival_price, 2)
      percent: round(100 * difference / rival_price, 1)

services:
  - name: prices
    step: compared
    access: [viewers]
    cache: { duration: 30s }
    queryPushdown: [{ step: ours, parameter: FILTER }]
