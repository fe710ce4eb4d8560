# SAM.gov's public extract of exclusions.
name: SAM.gov
input: exclusions
date_order: month_first
columns:
  name: [Name]
  uei: [Unique Entity ID, Unique Entity Identifier (SAM), UEI]
  duns: [DUNS, Unique Entity Identifier (DUNS)]
  classification: [Classification]
  kind: [Exclusion Type]
  agency: [Excluding Agency]
  starts_on: [Active Date]
  ends_on: [Termination Date]
