# A mapping for CSIS's sample of US defence contracts, which has one row per contract:
#   procrisk cost-growth --config conf/defence-contracts.yaml --awards FILE --lake DIR
#
# But for the final value, which is the outcome, it reads only what was known at award. Four columns look as if they
# were, and are left out: the number of offers, the pricing, the agency and the office are blank only where a contract
# was modified later, so a model would learn the outcome from their gaps. The office comes from the contract's number.
# The extent of competition has such gaps too, but on only 27 of the 8,823 awards.
award_columns:
  award_id: CSIScontractID
  contract_number: piid
  parent_number: idvpiid
  action_date: MinOfEffectiveDate
  fiscal_year: StartFiscal_Year
  planned_value: SumOfUnmodifiedbaseandalloptionsvalue
  base_value: SumOfUnmodifiedbaseandexercisedoptionsvalue
  obligated: SumOfUnmodifiedobligatedAmount
  extent_competed: extentcompeted
  current_value: SumOfbaseandexercisedoptionsvalue
