# Counts the TAP cases in meson's test logs. A program that fails without saying which case did
# counts as one failure.
def cases($pattern): [(.stdout // "") | split("\n")[] | select(test($pattern))] | length;

map({
  ok: cases("^ok\\b"),
  skipped: cases("^ok\\b.*# SKIP"),
  failed: (if .result == "OK" or .result == "SKIP" then 0 else [cases("^not ok\\b"), 1] | max end),
})
| (map(.skipped) | add) as $skipped
| "\((map(.ok) | add) - $skipped) passed, \(map(.failed) | add) failed"
  + (if $skipped > 0 then ", \($skipped) skipped" else "" end)
