# Settings for the whole project. Every other YAML file in this folder is found by itself,
# and `samovar serve` reloads it when it changes. `samovar check` finds mistakes without running anything.
timeZone: UTC

# connections:
#   plant: { type: mqtt, url: "mqtt://127.0.0.1:1883" }
#   erp: { type: postgres, url: "${env:ERP_URL}" }
