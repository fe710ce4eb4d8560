name: plain
input: corrections
required: [action, party]
columns:
  action: [action]
  party: [party, supplier]
  other: [other]
  note: [note, notes, comment]
values:
  action:
    confirm: []
    reject: []
    merge: []
    separate: []
    merge_buyers: []
