# A mapping for the agreements through which the state of Minas Gerais receives funds:
#   procrisk project-profiles --config conf/minas-gerais-agreements.yaml --projects FILE --lake DIR
#
# It does not say whether accounts were approved, and only 170 agreements have ended, so the profiles describe them all.
project_columns:
  project_id: codigo_siafi
  status: situacao
  start_date: inicio_vigencia
  planned_end_date: fim_vigencia_inicial
  end_date: termino_vigencia
  total_value: valor_total_convenio_r
  government_value: valor_concedente_r
project_profiles:
  fit_on: all
