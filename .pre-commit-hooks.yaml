- id: dshmem-check
  name: dshmem check
  description: Refuse damaged or conflicted memory entries, and entries that hold credentials.
  entry: dshmem check
  language: python
  files: (^|/)\.dsh-memory/
  pass_filenames: false
