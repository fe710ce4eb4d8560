# OpenSanctions' targets.simple.csv.
name: OpenSanctions
input: sanctions
required: [name, entity_type, measures]
columns:
  name: [name]
  entity_type: [schema]
  aliases: [aliases]
  countries: [countries]
  identifiers: [identifiers]
  measures: [sanctions]
  list: [dataset]
  # The day on which OpenSanctions first saw the entry, so it was public by then.
  listed_on: [first_seen]
# A measure that has one of these words, or a plain list's for the same, is no sanction.
values:
  status:
    cleared: [Delisted, Lifted, Removed, Revoked]
