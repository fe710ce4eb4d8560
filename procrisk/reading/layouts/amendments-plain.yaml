# A table with one row per amendment of a project, such as SICONV's siconv_termo_aditivo.csv.
name: plain
input: amendments
required: [project_id]
columns:
  project_id: [project_id, project, NR_CONVENIO, Numero_Convenio]
  number: [number, NUMERO_TA]
  subject: [subject, TIPO_TA, Objeto_Alteracao]
values:
  # An amendment is an extension if a word of its subject starts with one of these.
  subject:
    extension: [extend, prorrog, vigência]
