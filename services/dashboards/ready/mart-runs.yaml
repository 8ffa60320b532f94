# Comes with Samovar. A project's dashboard of the same name takes its place.
dashboard: mart-runs
title: "Operations: runs"
description: Runs and errors by day, the slowest transformations and steps, and throughput.
access: [operations]
variables:
  DAYS: { label: Days, options: ["1", "7", "30", "90"], default: "7" }
panels:
  # A row of the mart may stand for many runs, so runs are counted with SUM(run_count).
  - title: Runs
    type: value
    width: 4
    height: 1
    refresh: 1m
    sql: |
      SELECT COALESCE(SUM(run_count), 0) AS runs
      FROM mart.fact_execution
      WHERE execution_timestamp > now() - make_interval(days => ${DAYS})

  - title: Failed runs
    type: value
    width: 4
    height: 1
    refresh: 1m
    sql: |
      SELECT COALESCE(SUM(f.run_count), 0) AS failed
      FROM mart.fact_execution f
      JOIN mart.dim_execution x USING (execution_tk)
      WHERE x.execution_status = 'error' AND f.execution_timestamp > now() - make_interval(days => ${DAYS})

  - title: Rows taken in
    type: value
    width: 4
    height: 1
    refresh: 1m
    sql: |
      SELECT COALESCE(SUM(rows_input), 0) AS "rows"
      FROM mart.fact_perf_execution
      WHERE execution_timestamp > now() - make_interval(days => ${DAYS})

  - title: Runs by day
    type: bars
    refresh: 1m
    sql: |
      SELECT d.date_field AS day, SUM(f.run_count) AS runs
      FROM mart.fact_execution f
      JOIN mart.dim_date d ON d.date_tk = f.execution_date_tk
      WHERE f.execution_timestamp > now() - make_interval(days => ${DAYS})
      GROUP BY 1
      ORDER BY 1 DESC

  - title: Errors by day
    type: bars
    refresh: 1m
    sql: |
      SELECT d.date_field AS day, COALESCE(SUM(f.run_count) FILTER (WHERE x.execution_status = 'error'), 0) AS failed
      FROM mart.fact_execution f
      JOIN mart.dim_execution x USING (execution_tk)
      JOIN mart.dim_date d ON d.date_tk = f.execution_date_tk
      WHERE f.execution_timestamp > now() - make_interval(days => ${DAYS})
      GROUP BY 1
      ORDER BY 1 DESC

  # Snapshots, because a stream is one run however many hours it lasts.
  - title: Throughput, in rows taken in each hour
    type: timeseries
    width: 12
    min: 0
    refresh: 1m
    sql: |
      SELECT date_trunc('hour', f.execution_timestamp) AS hour, e.executor_name AS run, SUM(f.rows_input) AS "rows"
      FROM mart.fact_perf_execution f
      JOIN mart.dim_executor e ON e.executor_tk = f.root_executor_tk
      WHERE f.rows_input > 0 AND f.execution_timestamp > now() - make_interval(days => ${DAYS})
      GROUP BY 1, 2
      ORDER BY 1 DESC

  # A stream never finishes, so it is left out.
  - title: Slowest transformations, by mean duration
    type: bars
    unit: s
    refresh: 1m
    sql: |
      SELECT e.executor_name AS transformation, SUM(f.duration) / SUM(f.run_count) AS seconds
      FROM mart.fact_execution f
      JOIN mart.dim_execution x USING (execution_tk)
      JOIN mart.dim_executor e USING (executor_tk)
      WHERE e.executor_type = 'transformation' AND x.execution_status = 'end'
        AND f.execution_timestamp > now() - make_interval(days => ${DAYS})
      GROUP BY 1
      ORDER BY 2 DESC
      LIMIT 8

  - title: Slowest steps, by total time busy
    type: bars
    unit: s
    refresh: 1m
    sql: |
      SELECT e.executor_name || ' / ' || s.step_id AS step, SUM(f.busy_duration) AS seconds
      FROM mart.fact_step_execution f
      JOIN mart.dim_step s USING (step_tk)
      JOIN mart.dim_executor e USING (executor_tk)
      WHERE f.execution_timestamp > now() - make_interval(days => ${DAYS})
      GROUP BY 1
      ORDER BY 2 DESC
      LIMIT 8

  - title: Latest failures
    type: table
    width: 12
    refresh: 1m
    sql: |
      SELECT f.execution_timestamp AS started, e.executor_name AS run, f.failed_step AS step, f.error_text AS error
      FROM mart.fact_execution f
      JOIN mart.dim_execution x USING (execution_tk)
      JOIN mart.dim_executor e USING (executor_tk)
      WHERE x.execution_status = 'error' AND f.execution_timestamp > now() - make_interval(days => ${DAYS})
      ORDER BY 1 DESC
      LIMIT 50
