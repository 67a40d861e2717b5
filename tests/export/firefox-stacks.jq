# A Gecko profile as folded stacks. Fails where it breaks a rule that the Firefox Profiler relies on.
def need(condition; $rule): if condition then . else error($rule) end;
def rows: .schema as $schema | [.data[] as $row | $schema | map_values($row[.])];

need(.meta.version == 24 and .meta.interval > 0; "version and interval")
| need(any(.meta.categories[]; .color == "grey"); "a default category")
| need([.libs, .processes, .pausedRanges, .meta.markerSchema] | all(type == "array"); "lists")
| .meta.categories as $categories
| (.meta.markerSchema | INDEX(.name)) as $schemas
| .threads[]
| need([.pid, .tid, .registerTime] | all(type == "number"); "thread ids")
| .name as $thread
| .stringTable as $strings
| need(.markers | rows | all($strings[.name] and $categories[.category] and .phase == 1
    and .startTime <= .endTime and $schemas[.data.type]); "markers")
| (.frameTable | rows | need(all($categories[.category] and $strings[.location]); "frames")) as $frames
| (.stackTable | rows | need(to_entries | all(.value.prefix < .key); "parents first")) as $stacks
| .samples | rows | need(map(.time) | . == sort; "samples by time")
| .[]
| [.stack | recurse($stacks[.].prefix; . != null) | $strings[$frames[$stacks[.].frame].location]]
| "\([$thread] + reverse | join(";") | @json) 1"
