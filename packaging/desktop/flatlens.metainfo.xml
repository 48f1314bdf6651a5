<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>flatlens.desktop</id>
  <name>flatlens</name>
  <summary>View, run, debug, edit and compare TFLite, Circle and ExecuTorch models</summary>
  <developer_name>The flatlens authors</developer_name>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Opens TFLite (LiteRT) and Circle models and TensorFlow graphs. It draws each subgraph, runs the model in a
      bit-exact interpreter with a debugger that also goes backwards, edits and saves it losslessly, and compares two
      models. All of it works in a window and on the command line.
    </p>
  </description>
  <launchable type="desktop-id">flatlens.desktop</launchable>
  <provides>
    <binary>flatlens</binary>
    <mediatype>application/x-tflite</mediatype>
    <mediatype>application/x-circle-model</mediatype>
    <mediatype>application/x-executorch-program</mediatype>
    <mediatype>application/x-litertlm</mediatype>
    <mediatype>application/x-mediapipe-task</mediatype>
    <mediatype>application/x-tensorflow-graph</mediatype>
    <mediatype>text/x-tensorflow-graph</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
