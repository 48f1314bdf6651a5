# Nothing here is hot enough to repay -O2's compile time.
flatlens_precompiled_headers(widget_headers HEADERS ${FLATLENS_STANDARD_HEADERS} QtWidgets/QtWidgets
                             USES fmt::fmt Qt6::Widgets OPTIONS -O1)

function(view_module name)
  flatlens_module(views_${name} views/${name} MOC HEADERS widget_headers ${ARGN})
endfunction()

view_module(graph USES core_ops Qt6::Widgets)
