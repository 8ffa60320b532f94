# Runs on each batch of messages that readings.yaml receives.
transformation: clean
steps:
  - { name: batch, type: stream-input }

  - name: parsed
    type: parse-json
    field: message
    fields: { machine: string, temperature: number, at: timestamp }

  - { name: plausible, type: filter, where: temperature BETWEEN -50 AND 150 }

  - { name: reading, type: select, fields: [machine, temperature, at, received_at] }
