<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.victorprofiler.VictorProfiler</id>
  <!-- Of this file alone. AppStream demands a permissive one, so that catalogues may copy it. -->
  <metadata_license>CC0-1.0</metadata_license>
  <name>Victor Profiler</name>
  <summary>See where a robot's programs spend their time</summary>
  <developer_name>Victor Profiler developers</developer_name>
  <description>
    <p>
      Victor Profiler samples programs on small ARM Linux robots, such as Anki's Vector, and shows the
      result as a flame graph, a timeline, tables and annotated source.
    </p>
    <ul>
      <li>Connects by SSH or ADB, and needs nothing installed on the robot</li>
      <li>Walks whole stacks in stripped ARM and Thumb code</li>
      <li>Compares recordings, and shows why a tick was late</li>
      <li>Opens the files of perf, simpleperf and pprof</li>
    </ul>
  </description>
  <launchable type="desktop-id">org.victorprofiler.VictorProfiler.desktop</launchable>
  <provides>
    <binary>victor-profiler</binary>
    <binary>vicprof</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
