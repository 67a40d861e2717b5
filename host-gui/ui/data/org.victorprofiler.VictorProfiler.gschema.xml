<?xml version="1.0" encoding="UTF-8"?>
<schemalist>
  <enum id="org.victorprofiler.Target">
    <value nick="process" value="0"/>
    <value nick="names" value="1"/>
    <value nick="system" value="2"/>
    <value nick="command" value="3"/>
  </enum>
  <enum id="org.victorprofiler.Unit">
    <value nick="percent" value="0"/>
    <value nick="samples" value="1"/>
    <value nick="time" value="2"/>
  </enum>
  <enum id="org.victorprofiler.Colors">
    <value nick="binary" value="0"/>
    <value nick="heat" value="1"/>
    <value nick="space" value="2"/>
  </enum>
  <!-- The values are AdwColorScheme's. -->
  <enum id="org.victorprofiler.Style">
    <value nick="system" value="0"/>
    <value nick="light" value="1"/>
    <value nick="dark" value="4"/>
  </enum>

  <schema id="org.victorprofiler.VictorProfiler" path="/org/victorprofiler/VictorProfiler/">
    <key name="robot" type="s">
      <default>''</default>
      <summary>The robot that was last chosen from the list</summary>
    </key>
    <key name="target" enum="org.victorprofiler.Target">
      <default>'process'</default>
      <summary>What to record</summary>
    </key>
    <key name="process-names" type="s">
      <default>''</default>
      <summary>Names or pids, with commas between them</summary>
    </key>
    <key name="wait" type="b">
      <default>false</default>
      <summary>Wait for the named processes to start</summary>
    </key>
    <key name="command" type="s">
      <default>''</default>
      <summary>The command to launch and record, quoted as for a shell</summary>
    </key>
    <key name="duration" type="u">
      <range min="0" max="86400"/>
      <default>10</default>
      <summary>Seconds to record; 0 means until stopped</summary>
    </key>
    <key name="events" type="s">
      <default>''</default>
      <summary>Events in perf's spelling, with commas between them</summary>
    </key>
    <key name="rate" type="u">
      <range min="1" max="100000"/>
      <default>4000</default>
      <summary>Samples a second</summary>
    </key>
    <key name="kernel" type="b">
      <default>false</default>
      <summary>Sample the kernel too</summary>
    </key>
    <key name="off-cpu" type="b">
      <default>false</default>
      <summary>Record where threads wait</summary>
    </key>
    <key name="large-stacks" type="b">
      <default>false</default>
      <summary>Copy as much of each stack as the kernel allows</summary>
    </key>
    <key name="keep-cores-online" type="b">
      <default>false</default>
      <summary>Keep all cores online while recording</summary>
    </key>
    <key name="cpu-ceiling" type="u">
      <range min="0" max="100"/>
      <default>0</default>
      <summary>Percent of one core that the recorder may use; 0 leaves it to the recorder</summary>
    </key>

    <key name="symbol-folders" type="as">
      <default>[]</default>
      <summary>Where to look for binaries and debug files</summary>
    </key>
    <key name="source-folders" type="as">
      <default>[]</default>
      <summary>Where to look for source files</summary>
    </key>
    <key name="source-mappings" type="as">
      <default>[]</default>
      <summary>What locating source files has taught</summary>
    </key>
    <key name="editor" type="s">
      <default>''</default>
      <summary>A command, in which %f is the file and %l the line</summary>
    </key>
    <key name="recent-files" type="as">
      <default>[]</default>
      <summary>Files opened or saved, the latest first</summary>
    </key>

    <key name="style" enum="org.victorprofiler.Style">
      <default>'system'</default>
      <summary>Light or dark</summary>
    </key>
    <key name="unit" enum="org.victorprofiler.Unit">
      <default>'percent'</default>
      <summary>The unit of costs in tables and listings</summary>
    </key>
    <key name="colors" enum="org.victorprofiler.Colors">
      <default>'binary'</default>
      <summary>What the flame graph's colours show</summary>
    </key>
    <key name="inverted" type="b">
      <default>false</default>
      <summary>Root the flame graph in the innermost functions</summary>
    </key>
    <key name="by-thread" type="b">
      <default>true</default>
      <summary>Keep threads apart in the flame graph</summary>
    </key>
    <key name="timeline" type="b">
      <default>true</default>
      <summary>Show the timeline</summary>
    </key>
    <key name="disassembly" type="b">
      <default>false</default>
      <summary>Show machine code beside the source</summary>
    </key>
    <key name="window-size" type="(iib)">
      <default>(1280, 800, false)</default>
      <summary>Width, height, and whether maximised</summary>
    </key>
  </schema>
</schemalist>
