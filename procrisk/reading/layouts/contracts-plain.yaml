# Any table with these column names. Every other contract layout inherits these values.
name: plain
input: contracts
required: [buyer, supplier, amount, [start_date, year]]
columns:
  buyer: [buyer, buyer_name]
  supplier: [supplier, supplier_name]
  amount: [amount]
  start_date: [start_date]
  year: [year]
  contract_id: [contract_id, contract_code]
  buyer_id: [buyer_id]
  supplier_id: [supplier_id]
  supplier_tax_id: [supplier_tax_id, tax_id, RFC]
  procedure_id: [procedure_id]
  end_date: [end_date]
  currency: [currency, Moneda]
  government_order: [government_order]
  procedure_character: [procedure_character]
  contract_type: [contract_type]
  procedure_type: [procedure_type]
  supplier_size: [supplier_size]
  title: [title]
  purchasing_unit: [purchasing_unit]
  purchasing_unit_id: [purchasing_unit_id]
  url: [url]
# A code spells itself. A closing * stands for any further words, and the longest match wins.
values:
  government_order:
    APF: [GF, Federal]
    GE: [Estatal, State]
    GM: [Municipal]
    GEM: []
  procedure_character:
    N: [Nacional, National]
    I: [Internacional *, International]
    ITLC: [Internacional bajo *]
    OTHER: [Otro]
  contract_type:
    ADQ: [Adquisiciones, Adquisicione, Goods, Supplies]
    S: [Servicios, Services]
    AR: [Arrendamientos, Leases]
    OP: [Obra Pública, Works, Public works]
    SLAOP: [Servicios relacionados con *]
    OTHER: [Otro]
  procedure_type:
    AD: [Adjudicación directa *, Direct, Direct award, Single source, Sole source]
    LP: [Licitación pública *, Open, Open tender, Public tender]
    I3P: [Invitación a cuando menos *, Invitation, Restricted, Selective]
    OTHER: [Otro, Otras contrataciones *, Contrato entre entes *, Entre entes *, Proyecto de convocatoria]
  supplier_size:
    MIC: [Micro]
    PEQ: [Pequeña, Small]
    MED: [Mediana, Medium]
    NOM: [No MIPYME, Grande, Large]
    NA: [No asignado]
    OTHER: [Cooperativas]
