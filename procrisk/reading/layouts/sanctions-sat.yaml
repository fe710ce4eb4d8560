# The Mexican tax authority's list of issuers of false invoices (article 69-B of the tax code).
name: SAT 69-B
input: sanctions
required: [name, tax_id, status]
date_order: day_first
defaults:
  list: SAT 69-B
  kind: false invoicing
columns:
  name: [Nombre del Contribuyente]
  tax_id: [RFC]
  status: [Situación del contribuyente]
  listed_on: [Publicación página SAT definitivos, Publicación DOF definitivos]
  presumed_on: [Publicación página SAT presuntos, Publicación DOF presuntos]
  rebutted_on: [Publicación página SAT desvirtuados, Publicación DOF desvirtuados]
  overturned_on: [Publicación página SAT sentencia favorable, Publicación DOF sentencia favorable]
