# Comes with Samovar. A project's dashboard of the same name takes its place.
# It leaves out queries of mart.* and system.*, which are mostly the console's own.
dashboard: mart-queries
title: "Operations: queries and cache"
description: Cache hits, queries by day, and the slowest services.
access: [operations]
variables:
  DAYS: { label: Days, options: ["1", "7", "30", "90"], default: "7" }
panels:
  - title: Cache hit rate
    type: gauge
    width: 4
    unit: "%"
    decimals: 0
    refresh: 1m
    sql: |
      SELECT AVG(CASE cache WHEN 'hit' THEN 100 WHEN 'miss' THEN 0 END) AS hits
      FROM mart.fact_query
      WHERE execution_timestamp > now() - make_interval(days => ${DAYS})
        AND query_kind = 'query' AND ',' || service NOT LIKE '%,mart.%' AND ',' || service NOT LIKE '%,system.%'

  - title: Cache hits and misses by service
    type: bars
    width: 8
    refresh: 1m
    sql: |
      SELECT service, COUNT(*) FILTER (WHERE cache = 'hit') AS hits, COUNT(*) FILTER (WHERE cache = 'miss') AS misses
      FROM mart.fact_query
      WHERE execution_timestamp > now() - make_interval(days => ${DAYS})
        AND query_kind = 'query' AND ',' || service NOT LIKE '%,mart.%' AND ',' || service NOT LIKE '%,system.%'
        AND cache <> 'off'
      GROUP BY 1
      ORDER BY COUNT(*) DESC
      LIMIT 8

  - title: Queries by day
    type: bars
    refresh: 1m
    sql: |
      SELECT CAST(execution_timestamp AS date) AS day, COUNT(*) AS queries,
        COUNT(*) FILTER (WHERE query_status = 'error') AS failed
      FROM mart.fact_query
      WHERE execution_timestamp > now() - make_interval(days => ${DAYS})
        AND query_kind = 'query' AND ',' || service NOT LIKE '%,mart.%' AND ',' || service NOT LIKE '%,system.%'
      GROUP BY 1
      ORDER BY 1 DESC

  - title: Slowest services, by mean duration
    type: bars
    unit: s
    refresh: 1m
    sql: |
      SELECT service, AVG(duration) AS seconds
      FROM mart.fact_query
      WHERE execution_timestamp > now() - make_interval(days => ${DAYS})
        AND query_kind = 'query' AND ',' || service NOT LIKE '%,mart.%' AND ',' || service NOT LIKE '%,system.%'
      GROUP BY 1
      ORDER BY 2 DESC
      LIMIT 8

  - title: Slowest queries
    type: table
    width: 12
    refresh: 1m
    sql: |
      SELECT execution_timestamp AS asked, executing_user AS "user", duration AS seconds, rows_returned AS "rows", cache,
        sql_text AS query
      FROM mart.fact_query
      WHERE execution_timestamp > now() - make_interval(days => ${DAYS})
        AND query_kind = 'query' AND ',' || service NOT LIKE '%,mart.%' AND ',' || service NOT LIKE '%,system.%'
      ORDER BY duration DESC
      LIMIT 50
