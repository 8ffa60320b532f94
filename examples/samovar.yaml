# Samovar's own MQTT broker, so that the example needs no other server.
broker: { port: 11883 }

connections:
  # Change this URL, and both the simulator and the consumer use your broker instead.
  plant: { type: mqtt, url: "mqtt://127.0.0.1:11883" }
  # shop/till.yaml fills this database. It lies in the data folder, so this folder may be read-only.
  shop: { type: sqlite, file: "${Internal.Data.Directory}/shop.db" }
