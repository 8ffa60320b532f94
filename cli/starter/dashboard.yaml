# Shown in the console at /dashboards/sensors, where it can also be edited.
dashboard: sensors
title: Sensors
panels:
  - title: Temperature by device
    type: timeseries
    sql: SELECT device, AVG(temperature) FROM readings GROUP BY device ORDER BY device
    window: { mode: time, size: 1s }
    unit: °C
    decimals: 1
    width: 9

  - title: Warmest in the last minute
    type: value
    sql: SELECT MAX(temperature) FROM readings
    window: { mode: time, size: 1m, every: 1s }
    unit: °C
    decimals: 1
    width: 3
