# Stands in for a shop's own system: at the start, and every 30 seconds, it reprices the catalog into SQLite.
# Delete this file once the connection `shop` names your own database.
transformation: till
steps:
  - { name: ticks, type: generate-rows, rate: 0.033 }

  - name: catalog
    type: csv-input
    file: catalog.csv
    fields: { sku: string, product: string, category: string, list_price: number }

  - { name: products, type: join, from: ticks, with: catalog, kind: cross }

  - name: repriced
    type: calculate
    fields: { price: "round(list_price * (0.95 + random() / 10), 2)" }

  - name: store
    type: table-output
    connection: shop
    table: products
    fields: [sku, product, category, price]
    create: true
    key: [sku]
