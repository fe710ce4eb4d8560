# Any list of excluded vendors.
name: plain
input: exclusions
required: [[uei, duns, name]]
columns:
  name: [name]
  uei: [uei]
  duns: [duns]
  classification: [classification]
  kind: [kind]
  agency: [agency]
  starts_on: [starts_on]
  ends_on: [ends_on]
