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

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
