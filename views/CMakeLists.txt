# With a section for each function, the wheel can take what draws and leave the widgets.
flatlens_precompiled_headers(widget_headers HEADERS ${FLATLENS_STANDARD_HEADERS} QtWidgets/QtWidgets
                             USES fmt::fmt Qt6::Widgets OPTIONS ${FLATLENS_LIGHT_OPTIMIZATION}
                             -ffunction-sections -fdata-sections)

function(view_module name)
  flatlens_module(views_${name} views/${name} MOC HEADERS widget_headers ${ARGN})
endfunction()

# Builds the files under resources/ that match the patterns into the module, as ":/icons/open.svg" and so on.
function(view_resources name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/resources/)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  qt_add_resources(views_${name} ${name} PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${files}
                   OUTPUT_TARGETS resources)
  set_target_properties(views_${name} PROPERTIES FLATLENS_RESOURCES "${resources}")
endfunction()

view_module(theme USES Qt6::Widgets PRIVATE Qt6::Svg)
view_resources(theme flatlens.svg icons/*.svg)

view_module(graph USES core_layout core_targets views_theme)

view_module(document USES core_edit views_graph)

view_module(convert USES core_convert views_document)

view_module(navigation USES views_document)

view_module(properties USES core_analysis views_navigation)

view_module(inspector USES core_analysis core_samples views_document)

view_module(tables USES views_document)

view_module(fit USES core_fit core_arena views_document)

view_module(export USES core_export views_document)
view_resources(export report/*.css report/*.js)

view_module(inputs USES core_samples views_document)

view_module(diff USES core_analysis core_diff views_document PRIVATE views_inputs views_inspector views_export Qt6::Svg)

view_module(outputs USES core_evaluate views_document)
view_module(debug USES core_debug views_document PRIVATE core_convert views_inputs views_outputs)
view_module(samples USES core_evaluate views_debug PRIVATE core_convert views_inputs views_outputs)

view_module(quantize USES core_quantize views_samples)

view_module(language USES core_generate views_debug)

view_module(edit USES core_samples views_document PRIVATE views_diff)

view_module(welcome USES views_document)
view_resources(welcome samples/*.tflite samples/*.png)
