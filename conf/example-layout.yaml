# A publisher's layout. Use it with: --set layouts=conf/example-layout.yaml
name: Example purchase orders
input: contracts
date_order: day_first
decimal_mark: comma
defaults:
  currency: EUR
columns:
  buyer: Department
  supplier: [Vendor, Vendor name]
  amount: Net value
  start_date: Order date
  procedure_type: Route
values:
  procedure_type:
    AD: [Waiver *]
    LP: [Advertised]
