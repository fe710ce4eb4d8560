# Mexico's directory of fined and debarred suppliers: the CSV files of 2017 and 2021, and today's JSON.
# A name is not enough to recognise it, or a contract file would pass for it.
name: SFP
input: sanctions
required: [name, [status, term, fine]]
date_order: day_first
defaults:
  list: SFP
  status: sanctioned
columns:
  name: [Proveedor o contratista, Proveedor y contratista, Proveedor, nombre_razon_social, Nombre o razón social]
  tax_id: [RFC, tax_id]
  status: [Sentido de resolución, status, Situación, Estatus]
  kind: [Sentido de resolución]
  listed_on: [Fecha de notificación]
  starts_on: [plazo.fecha_inicial, Fecha inicial]
  ends_on: [plazo.fecha_final, Fecha final]
  term: [Plazo, Plazo años - meses, plazo.plazo_inha, plazo_inha, Periodo de inhabilitación]
  fine: [multa.monto, Multa]
values:
  status:
    sanctioned: [Sancionatoria *]
  kind:
    fine: [Sancionatoria con multa]
    debarment: [Sancionatoria con multa e inhabilitación, Sancionatoria con inhabilitación]
