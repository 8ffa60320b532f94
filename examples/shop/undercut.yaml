# Run by price_report.yaml: lists the products that a rival sells for less.
transformation: undercut
parameters:
  REPORT: { default: "${Internal.Data.Directory}/reports/undercut.csv", description: The file to write }
steps:
  - name: dearer
    type: service-input
    sql: SELECT product, price, rival, rival_price, percent FROM prices WHERE difference > 0 ORDER BY percent DESC

  - { name: save, type: csv-output, file: "${REPORT}" }
