# siconv_convenio.csv, from Brazil's Transferegov.
name: SICONV
input: projects
date_order: day_first
decimal_mark: comma
columns:
  project_id: [NR_CONVENIO]
  status: [SIT_CONVENIO]
  start_date: [DIA_INIC_VIGENC_CONV]
  planned_end_date: [DIA_FIM_VIGENC_ORIGINAL_CONV]
  end_date: [DIA_FIM_VIGENC_CONV]
  total_value: [VL_GLOBAL_CONV]
  government_value: [VL_REPASSE_CONV]
  returned_value: [VL_SALDO_REMAN_TESOURO]
  amendments: [QTD_TA]
  extensions: [QTD_PRORROGA]
# For a blank cell. A column that the file lacks stays unknown.
defaults: {returned_value: "0", amendments: "0", extensions: "0"}
