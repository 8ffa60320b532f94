# Publishes the plant's messages as the streaming service `readings`. Try, with a window of 5s every 1s:
#   SELECT machine, AVG(temperature) FROM readings GROUP BY machine
transformation: readings
steps:
  - name: sensors
    type: mqtt-consumer
    connection: plant
    topics: ["plant/+/temperature"]
    batch: { duration: 250ms }
    child: { file: clean.yaml, step: reading }

services:
  - name: readings
    step: sensors
    streaming: {}
