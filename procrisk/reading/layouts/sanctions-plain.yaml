# Any list with a name or a tax id. Every other sanction layout inherits these values.
name: plain
input: sanctions
required: [[name, tax_id]]
defaults:
  status: sanctioned
columns:
  name: [name]
  tax_id: [tax_id, RFC]
  list: [list]
  # The Spanish names keep a cut-down SAT list from passing off its cleared firms as sanctioned.
  status: [status, Situación del contribuyente, Situación, Estatus]
  kind: [kind]
  listed_on: [listed_on]
  starts_on: [starts_on]
  ends_on: [ends_on]
  presumed_on: [presumed_on]
  rebutted_on: [rebutted_on]
  overturned_on: [overturned_on]
  term: [term]
  fine: [fine]
  # For lists of many countries. A plain list has no such columns.
  entity_type: []
  aliases: []
  countries: []
  identifiers: []
  measures: []
values:
  status:
    sanctioned: [Active, Debarred, Fined, Final, Definitive, Listed, Expired, Definitivo, Definitivos, Sancionado, Inhabilitado]
    presumed: [Alleged, Pending, Proposed, Presunto, Presuntos]
    # Cleared undoes the list's earlier sanctions of that party. Acquitted ends one case only.
    cleared: [Overturned, Annulled, Desvirtuado, Desvirtuados, Sentencia Favorable, Sentencias Favorables]
    acquitted: [Absolutoria]
  kind:
    fine: [Fined, Multa]
    debarment: [Debarred, Ban, Exclusion, Inhabilitación]
    false invoicing: []
