# A scheduled job. Its runs are listed in the console, where it can also be started by hand.
job: price_report
schedule: "*/5 * * * *"
entries:
  - { name: compare, type: transformation, file: undercut.yaml }
  - { name: done, type: log, message: Wrote reports/undercut.csv in the data folder }
  - { name: complain, type: abort, message: The prices could not be compared, after: { entry: compare, on: failure } }
