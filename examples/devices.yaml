# Publishes the device list as the regular service `devices`, which queries can join to the stream:
#   SELECT d.model, MAX(r.temperature) FROM readings r JOIN devices d ON d.machine = r.machine GROUP BY d.model
transformation: devices
steps:
  - name: list
    type: csv-input
    file: devices.csv
    fields: { machine: string, line: string, model: string, warn_above: number }

services:
  - { name: devices, step: list, access: [viewers] }
