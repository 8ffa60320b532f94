# A dashboard over a regular service. The chosen category is pushed down to SQLite.
dashboard: shop
title: Price comparison
description: Our prices, from SQLite, against rivals' prices, from a CSV file
access: [viewers]
variables:
  CATEGORY:
    label: Category
    options: [tea, kettles, teaware]
panels:
  - title: Our price and the best rival's
    type: bars
    sql: |
      SELECT product, MIN(price) AS ours, MIN(rival_price) AS best_rival
      FROM prices WHERE category = ${CATEGORY} GROUP BY product ORDER BY product
    refresh: 10s
    decimals: 2
    width: 9

  - title: Products sold cheaper elsewhere
    type: value
    sql: SELECT COUNT(DISTINCT sku) FROM prices WHERE category = ${CATEGORY} AND difference > 0
    refresh: 10s
    width: 3

  - title: Every offer
    type: table
    sql: |
      SELECT product, price, rival, rival_price, difference, percent
      FROM prices WHERE category = ${CATEGORY} ORDER BY percent DESC
    refresh: 10s
    decimals: 2
    width: 12
