format: jb-book
root: book/index
parts:
  - caption: I. Preferences and reward
    chapters:
      - file: book/preferences/02-rationality-axioms
      - file: book/preferences/03-temporal-indifference
  - caption: Reference
    chapters:
      - file: book/reference/explorer-kit
      - file: book/reference/bibliography
