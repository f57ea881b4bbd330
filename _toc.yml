format: jb-book
root: book/index
parts:
  - caption: I. Preferences and reward
    chapters:
      - file: book/preferences/02-rationality-axioms
  - caption: Reference
    chapters:
      - file: book/reference/explorer-kit
      - file: book/reference/bibliography
