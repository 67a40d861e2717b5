# From meson's test logs and the stages of ./run: the last words of each program that failed, the
# stages' times, and the count of TAP cases. A program or a run that fails without saying which case
# did counts as one failure.
def lines: (. // "") | split("\n") | map(select(. != ""));
def cases($pattern): .stdout | lines | map(select(test($pattern))) | length;
def fails: .result != "OK" and .result != "SKIP";
def sum(f): map(select(.name) | f) | add // 0;

(.[] | select(.name and fails)
  | "\(.result): \(.name)", ((.stdout, .stderr) | lines[-8:][] | "    " + .[:1000])),
(.[] | select(.stage) | "\(.duration | strftime("%T"))  \(.result)  \(.stage)"),
(sum(cases("^ok\\b.*# SKIP")) as $skipped
| sum(if fails then [cases("^not ok\\b"), 1] | max else 0 end) as $failed
| "\(sum(cases("^ok\\b")) - $skipped) passed, \([$failed, ([$status, 1] | min)] | max) failed"
  + (if $skipped > 0 then ", \($skipped) skipped" else "" end))
