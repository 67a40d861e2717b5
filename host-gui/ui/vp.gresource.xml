<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/victorprofiler/VictorProfiler">
    <file alias="style.css">data/style.css</file>
    <file>data/function-menu.ui</file>
    <file>panels/vp-add-robot-dialog.ui</file>
    <file>vp-preferences.ui</file>
    <file>vp-window.ui</file>
    <file>panels/vp-compare-page.ui</file>
    <file>panels/vp-cost-table.ui</file>
    <file>panels/vp-filter-bar.ui</file>
    <file>panels/vp-flame-page.ui</file>
    <file>panels/vp-functions-page.ui</file>
    <file>panels/vp-heap-banner.ui</file>
    <file>panels/vp-late-banner.ui</file>
    <file>panels/vp-late-page.ui</file>
    <file>panels/vp-lock-table.ui</file>
    <file>panels/vp-memory-page.ui</file>
    <file>panels/vp-moment-view.ui</file>
    <file>panels/vp-overview-page.ui</file>
    <file>panels/vp-record-bar.ui</file>
    <file>panels/vp-source-page.ui</file>
    <file>panels/vp-trust-panel.ui</file>
    <file>panels/vp-verdict-list.ui</file>
    <file>panels/vp-watch-bar.ui</file>
    <file>panels/vp-welcome-page.ui</file>
    <file>panels/vp-zones-page.ui</file>
    <file>widgets/vp-code-view.ui</file>
    <file>widgets/vp-output-view.ui</file>
    <file>widgets/vp-picker.ui</file>
  </gresource>
  <gresource prefix="/org/victorprofiler/VictorProfiler/icons/scalable/apps">
    <file alias="org.victorprofiler.VictorProfiler.svg">data/icons/org.victorprofiler.VictorProfiler.svg</file>
  </gresource>
  <gresource prefix="/org/victorprofiler/VictorProfiler/icons/scalable/actions">
    <file alias="vp-compare-symbolic.svg">data/icons/vp-compare-symbolic.svg</file>
    <file alias="vp-flame-symbolic.svg">data/icons/vp-flame-symbolic.svg</file>
    <file alias="vp-late-symbolic.svg">data/icons/vp-late-symbolic.svg</file>
    <file alias="vp-memory-symbolic.svg">data/icons/vp-memory-symbolic.svg</file>
    <file alias="vp-pie-symbolic.svg">data/icons/vp-pie-symbolic.svg</file>
    <file alias="vp-source-symbolic.svg">data/icons/vp-source-symbolic.svg</file>
    <file alias="vp-table-symbolic.svg">data/icons/vp-table-symbolic.svg</file>
    <file alias="vp-timeline-symbolic.svg">data/icons/vp-timeline-symbolic.svg</file>
    <file alias="vp-zones-symbolic.svg">data/icons/vp-zones-symbolic.svg</file>
  </gresource>
</gresources>
