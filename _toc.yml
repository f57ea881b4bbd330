format: jb-book
root: book/index
parts:
  - caption: I. Preferences and reward
    chapters:
      - file: book/preferences/01-reward-hypothesis
      - file: book/preferences/02-rationality-axioms
      - file: book/preferences/03-temporal-indifference
      - file: book/preferences/04-markov-reward-theorem
      - file: book/preferences/05-memory-and-patience
      - file: book/preferences/06-recovering-reward
  - caption: II. Transition-based discounting
    chapters:
      - file: book/discounting/07-tasks
      - file: book/discounting/08-the-long-run
      - file: book/discounting/09-soft-termination
      - file: book/discounting/10-options
      - file: book/discounting/11-traces-and-contraction
      - file: book/discounting/12-learning-with-emphasis
  - caption: Reference
    chapters:
      - file: book/reference/explorer-kit
      - file: book/reference/bibliography
