# A dashboard: each panel is a query, with a window to follow a stream or a refresh interval to run it again.
dashboard: plant
title: Plant floor
description: Live temperatures of five simulated machines
access: [viewers]
variables:
  LINE:
    label: Line
    options: [all, finishing, machining, utilities]
panels:
  - title: Temperature by machine
    type: timeseries
    sql: SELECT machine, AVG(temperature) FROM readings WHERE ${LINE} IN ('all', line) GROUP BY machine ORDER BY machine
    window: { mode: time, size: 1s }
    unit: °C
    decimals: 1
    width: 9
    height: 3

  - title: Hottest machine
    type: gauge
    sql: SELECT MAX(temperature) FROM readings WHERE ${LINE} IN ('all', line)
    window: { mode: time, size: 1s }
    unit: °C
    decimals: 1
    min: 0
    max: 120
    width: 3
    height: 2

  - title: Readings in 5 seconds
    type: value
    sql: SELECT COUNT(*) FROM readings WHERE ${LINE} IN ('all', line)
    window: { mode: time, size: 5s, every: 1s }
    width: 3
    height: 1

  - title: Average by line, last 10 seconds
    type: bars
    sql: SELECT line, AVG(temperature) FROM readings WHERE ${LINE} IN ('all', line) GROUP BY line ORDER BY line
    window: { mode: time, size: 10s, every: 1s }
    unit: °C
    decimals: 1
    width: 5

  - title: Machines
    type: table
    sql: |
      SELECT d.machine, d.model, last(r.temperature) AS latest, MAX(r.temperature) AS peak,
        CASE WHEN last(r.temperature) > d.warn_above THEN 'hot' ELSE 'normal' END AS state
      FROM readings r JOIN devices d ON d.machine = r.machine
      WHERE ${LINE} IN ('all', d.line)
      GROUP BY d.machine, d.model, d.warn_above
      ORDER BY d.machine
    refresh: 2s
    unit: °C
    decimals: 1
    width: 7
