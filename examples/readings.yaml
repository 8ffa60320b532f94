# Publishes the plant's messages, joined to the device list, as the streaming service `readings`.
# Try, with a window of 5s every 1s:
#   SELECT machine, AVG(temperature) FROM readings GROUP BY machine
transformation: readings
steps:
  - name: sensors
    type: mqtt-consumer
    connection: plant
    topics: ["plant/+/temperature"]
    batch: { duration: 250ms }
    child: { file: clean.yaml, step: reading }

  - name: devices
    type: csv-input
    file: devices.csv
    fields: { machine: string, line: string, warn_above: number }

  - name: located
    type: lookup
    from: sensors
    table: devices
    keys: [machine]
    fields: [{ field: line, default: unlisted }, warn_above]

services:
  - name: readings
    step: located
    access: [viewers]
    streaming: {}
