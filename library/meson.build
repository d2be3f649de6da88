# Of the static libraries, the linker takes only the code on formats: no kernel and no GType.
mapping = static_library('mapping',
  '../plugin/memory/compat.c',
  '../plugin/memory/layout.c',
  '../plugin/negotiation/caps.c',
  '../plugin/regions.c',
  'mapping.c',
  'report.c',
  dependencies: [analytics_dep, elements_dep, gstcuda_dep],
  gnu_symbol_visibility: 'hidden',
)
mapping_dep = declare_dependency(link_with: mapping, dependencies: [analytics_dep, elements_dep, gstcuda_dep])

library = shared_library('gstcudavision-1.0',
  'frame.c',
  'regions.c',
  link_whole: mapping,
  dependencies: [analytics_dep, elements_dep, gstcuda_dep],
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,--version-script', meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  version: meson.project_version(),
  install: true,
)
library_dep = declare_dependency(
  link_with: library,
  include_directories: '.',
  # The linker would not find libgstcuda and libgstanalytics outside the system's folders.
  dependencies: [gst_deps, gstcuda_dep.partial_dependency(link_args: true), analytics_dep],
)

install_headers('gst/cudavision/cudavision.h', subdir: 'gstreamer-1.0/gst/cudavision')
# Given the library itself, Meson would list the CUDA toolkit among its private dependencies.
import('pkgconfig').generate(
  name: 'gstreamer-cudavision-1.0',
  description: 'Maps the frames of gst-cudavision, reads their reports, and reads and adds regions',
  requires: ['gstreamer-1.0', 'gstreamer-video-1.0'],
  libraries: ['-L${libdir}', '-lgstcudavision-1.0'],
  subdirs: 'gstreamer-1.0',
)
