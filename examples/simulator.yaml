# Stands in for real devices: five machines each publish their temperature four times a second.
# Delete this file once your own sensors publish to plant/MACHINE/temperature.
transformation: simulator
steps:
  - name: sensors
    type: generate-rows
    rate: 20
    fields:
      unit: row_number % 5
      machine: CASE unit WHEN 0 THEN 'compressor' WHEN 1 THEN 'lathe' WHEN 2 THEN 'press' WHEN 3 THEN 'pump' ELSE 'dryer' END
      seconds: CAST(row_number AS number) / 20
      # A usual level for each machine, a slow duty cycle, a quicker ripple and some noise.
      celsius: 48 + 9 * unit + 5 * sin(seconds / (7 + 2 * unit) + 2 * unit) + sin(seconds / 2 + unit) + random() - 0.5
      # Now and then a sensor glitches, as real ones do.
      temperature: CASE WHEN random() < 0.005 THEN -999 ELSE round(celsius, 2) END

  - name: publish
    type: mqtt-producer
    connection: plant
    topic: { expression: "'plant/' || machine || '/temperature'" }
    message: { expression: "json_build_object('machine', machine, 'temperature', temperature, 'at', now())" }
