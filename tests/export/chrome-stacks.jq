# The samples of a Chrome trace as folded stacks, weighted by period.
.stackFrames as $frames
| (.traceEvents | map(select(.name == "thread_name")) | INDEX(.tid)) as $threads
| .samples[]
| select(.sf != 0) # idle time
| [$frames["\(.sf)"] | recurse($frames["\(.parent)"]; . != null) | .name] as $names
| "\([$threads["\(.tid | tonumber)"].args.name] + ($names | reverse) | join(";") | @json) \(.weight)"
