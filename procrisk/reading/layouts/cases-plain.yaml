# Judgments, or a table of cases. The glossary adds a column for each stage and behaviour word, and the spellings of values.
name: plain
input: cases
required: [[text, province, age, amount, position, department, rank]]
encoding: gb18030
whole_text: [case_id, text]
columns:
  case_id: [case_id, id, 案号]
  text: [text, content, fact, 全文, 正文]
  province: [province, 省份]
  age: [age, 年龄]
  amount: [amount, 金额]
  position: [position, 职位]
  department: [department, 部门]
  rank: [rank, 级别]
