<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-vprof">
    <comment>Victor Profiler recording</comment>
    <icon name="org.victorprofiler.VictorProfiler"/>
    <glob pattern="*.vprof"/>
    <magic><match type="string" offset="0" value="\x96VPF"/></magic>
  </mime-type>
  <mime-type type="application/x-perf-data">
    <comment>perf recording</comment>
    <glob pattern="perf.data"/>
    <magic><match type="string" offset="0" value="PERFILE2"/></magic>
  </mime-type>
  <mime-type type="application/x-simpleperf-trace">
    <comment>simpleperf trace</comment>
    <magic><match type="string" offset="0" value="SIMPLEPERF"/></magic>
  </mime-type>
  <mime-type type="text/x-folded-stacks">
    <comment>Folded stacks</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.folded"/>
    <glob pattern="*.collapsed"/>
  </mime-type>
</mime-info>
