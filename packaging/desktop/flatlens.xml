<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tflite">
    <comment>TFLite model</comment>
    <icon name="flatlens"/>
    <magic><match type="string" offset="4" value="TFL3"/></magic>
    <glob pattern="*.tflite"/>
    <glob pattern="*.lite" weight="40"/>
    <glob pattern="*.tfl" weight="40"/>
  </mime-type>
  <mime-type type="application/x-circle-model">
    <comment>Circle model</comment>
    <icon name="flatlens"/>
    <magic><match type="string" offset="4" value="CIR0"/></magic>
    <glob pattern="*.circle"/>
  </mime-type>
  <mime-type type="application/x-executorch-program">
    <comment>ExecuTorch program</comment>
    <icon name="flatlens"/>
    <magic><match type="string" offset="4" value="ET12"/></magic>
    <glob pattern="*.pte"/>
  </mime-type>
  <mime-type type="application/x-litertlm">
    <comment>LiteRT-LM bundle</comment>
    <icon name="flatlens"/>
    <magic><match type="string" offset="0" value="LITERTLM"/></magic>
    <glob pattern="*.litertlm"/>
  </mime-type>
  <!-- Other programs use the extensions below too, so their claims go first. -->
  <mime-type type="application/x-mediapipe-task">
    <comment>MediaPipe task bundle</comment>
    <icon name="flatlens"/>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.task" weight="40"/>
  </mime-type>
  <mime-type type="application/x-tensorflow-graph">
    <comment>TensorFlow graph</comment>
    <icon name="flatlens"/>
    <glob pattern="*.pb" weight="40"/>
  </mime-type>
  <mime-type type="text/x-tensorflow-graph">
    <comment>TensorFlow graph as text</comment>
    <icon name="flatlens"/>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.pbtxt" weight="40"/>
  </mime-type>
</mime-info>
