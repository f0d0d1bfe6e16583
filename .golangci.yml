version: "2"

run:
  tests: true
  build-tags: [ollama]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - exhaustive
    - misspell
    - nilerr
    - unconvert
    - unparam
  settings:
    # A switch names every case, or says with "default" that it means to leave some out.
    exhaustive:
      default-signifies-exhaustive: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # It is on for chains.Handler and chains.yield. No setting picks types, so all others are left out by their initial.
      - linters: [exhaustive]
        text: 'switch of type \w+\.[^Hy]'

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
