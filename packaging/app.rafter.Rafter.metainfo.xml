<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.rafter.Rafter</id>
  <name>Rafter</name>
  <summary>Measure quantized kernels against the roofline</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>MIT AND GPL-3.0-or-later</project_license>
  <description>
    <p>
      Rafter says how fast a GEMM, a convolution or a quantization observer could be, how fast it
      is on your GPU or CPU, and whether quantizing it pays off. It reads model configurations and
      profiles, keeps every run in one file, and exports plots.
    </p>
  </description>
  <launchable type="desktop-id">rafter.desktop</launchable>
  <provides>
    <binary>rafter</binary>
    <mediatype>application/x-rafter</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.1.0" date="2026-12-25"/>
  </releases>
</component>
