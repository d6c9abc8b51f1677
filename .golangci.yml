version: "2"

linters:
  default: standard
  # These keep the code plain: one statement does one thing, and a line fits a screen.
  enable:
    - gocritic
    - lll
    - revive
  settings:
    gocritic:
      disable-all: true
      enabled-checks: [initClause]
    lll:
      line-length: 120
      tab-width: 4
    revive:
      rules:
        - name: indent-error-flow
        - name: superfluous-else
  exclusions:
    rules:
      # A struct tag cannot be split.
      - linters: [lll]
        source: '`(arg|result|or|json|xml):"'

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
