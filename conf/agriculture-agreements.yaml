# A mapping for the Brazilian Ministry of Agriculture's extract of SICONV:
#   procrisk project-profiles --config conf/agriculture-agreements.yaml --projects FILE --amendments FILE --lake DIR
#
# It has no original end date and no amount returned, and its counts come from the table of amendments. Only 23 of its
# accounts are approved, so the profiles describe the projects that have ended, whatever became of their accounts.
project_columns:
  status: SITUACAO
project_profiles:
  fit_on: ["Prestação de Contas*", Aguardando Prestação de Contas]
