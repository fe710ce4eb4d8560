# Mexico's CompraNet and ComprasMX exports, from 2010 on. The first name that a header holds is used.
# Its dates come day-first and month-first, so the layout states no order.
name: CompraNet
input: contracts
required: [buyer, supplier, amount, start_date]
decimal_mark: point
defaults:
  currency: MXN
columns:
  buyer: [Institución, DEPENDENCIA]
  supplier: [Proveedor o contratista, PROVEEDOR_CONTRATISTA]
  amount: [Importe del contrato, IMPORTE_CONTRATO, Importe DRC]
  start_date: [Fecha de inicio del contrato, FECHA_INICIO]
  contract_id: [Código del contrato, CODIGO_CONTRATO]
  supplier_tax_id: [RFC]
  procedure_id: [Número del procedimiento, Número de procedimiento, NUMERO_PROCEDIMIENTO]
  end_date: [Fecha de fin del contrato, FECHA_FIN]
  currency: [Moneda del contrato, Moneda]
  government_order: [Orden de gobierno, GOBIERNO]
  procedure_character: [Carácter del procedimiento, CARACTER]
  contract_type: [Tipo de contratación, TIPO_CONTRATACION]
  procedure_type: [Tipo de procedimiento, Tipo Procedimiento]
  supplier_size: [Estratificación de la empresa, Estratificación, ESTRATIFICACION_MPC]
  title: [Título del contrato, TITULO_CONTRATO, Descripción del contrato]
  purchasing_unit: [Nombre de la UC]
  purchasing_unit_id: [Clave de la UC, CLAVEUC]
  url: [Dirección del anuncio, ANUNCIO]
  category: [Clave CUCOP, Partida específica]
  published_on: [Fecha de publicación, PROC_F_PUBLICACION]
  deadline: [Fecha de apertura, FECHA_APERTURA_PROPOSICIONES]
  awarded_on: [Fecha de fallo, EXP_F_FALLO]
