# Any table of funded projects. Days come from the dates where they have no column of their own.
name: plain
input: projects
required: [project_id]
columns:
  project_id: [project_id, project, id]
  status: [status]
  start_date: [start_date]
  planned_end_date: [planned_end_date]
  end_date: [end_date]
  planned_days: [planned_days, N1]
  actual_days: [actual_days, N2]
  total_value: [total_value, N3]
  government_value: [government_value, N4]
  returned_value: [returned_value, N5]
  amendments: [amendments, N6]
  extensions: [extensions, N7]
values:
  status:
    approved: ["Prestação de Contas Aprovada*", Prestação de Contas Concluída]
