# Publishes a stream as the SQL table `readings`. Follow it in the console, or with:
#   samovar sql "SELECT device, AVG(temperature) FROM readings GROUP BY device" --size 5s --every 1s --follow
transformation: readings
steps:
  # Three simulated sensors. To read real ones, name a connection in samovar.yaml and replace this step by:
  #   - { name: sensors, type: mqtt-consumer, connection: plant, topics: ["plant/#"] }
  - name: sensors
    type: generate-rows
    rate: 12
    fields:
      unit: row_number % 3
      celsius: round(20 + 5 * unit + 2 * sin(row_number / 60.0 + unit) + random(), 2)
      message: json_build_object('device', 'sensor-' || unit, 'temperature', celsius, 'at', now())

  - name: parsed
    type: parse-json
    field: message
    fields: { device: string, temperature: number, at: timestamp }

  - { name: plausible, type: filter, where: temperature BETWEEN -50 AND 150 }

  - { name: reading, type: select, fields: [device, temperature, at] }

services:
  - name: readings
    step: reading
    streaming: {}
