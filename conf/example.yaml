# procrisk run --config conf/example.yaml
# Paths are relative to where the command runs. docs/settings.md lists every setting.
contracts:
  - data/contratos-*.zip
sanctions:
  - data/Listado_Completo_69-B.csv
  - data/proveedores_sancionados.csv
lake: lake

# The office can examine one contract in 500.
review_budget: 0.002

spark:
  driver.memory: 8g
