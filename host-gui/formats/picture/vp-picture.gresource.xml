<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/picture">
    <file>common.js</file>
    <file>flame.css</file>
    <file>flame.js</file>
    <file>page.css</file>
    <file>page.js</file>
  </gresource>
</gresources>
