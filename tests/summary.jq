# Counts the TAP cases in meson's test logs, after the last words of each program that failed. One
# that fails without saying which case did counts as one failure.
def lines: (. // "") | split("\n") | map(select(. != ""));
def cases($pattern): .stdout | lines | map(select(test($pattern))) | length;
def fails: .result != "OK" and .result != "SKIP";

(.[] | select(fails)
  | "\(.result): \(.name)", ((.stdout, .stderr) | lines[-8:][] | "    " + .[:1000])),
(map({
  ok: cases("^ok\\b"),
  skipped: cases("^ok\\b.*# SKIP"),
  failed: (if fails then [cases("^not ok\\b"), 1] | max else 0 end),
})
| (map(.skipped) | add) as $skipped
| "\((map(.ok) | add) - $skipped) passed, \(map(.failed) | add) failed"
  + (if $skipped > 0 then ", \($skipped) skipped" else "" end))
