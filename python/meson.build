python_dep = python.found() ? python.dependency(version: '>= 3.10', required: python_wanted, include_type: 'system') : python
if not python_dep.found() or not cc.check_header('Python.h', dependencies: python_dep, required: python_wanted)
  subdir_done()
endif

parsers_dep = dependency('gstreamer-codecparsers-1.0', include_type: 'system')
native_sources = files(
  '../plugin/labels.c',
  '../plugin/metas.c',
  'native/coded_range.c',
  'native/decoding.c',
  'native/dense.c',
  'native/ending.c',
  'native/export.c',
  'native/fork.c',
  'native/gate.c',
  'native/gathering.c',
  'native/gpu.c',
  'native/landing.c',
  'native/messages.c',
  'native/module.c',
  'native/ops/batch.c',
  'native/ops/catalog.c',
  'native/ops/handle.c',
  'native/ops/input.c',
  'native/ops/lease.c',
  'native/ops/output.c',
  'native/ops/run.c',
  'native/pipeline.c',
  'native/properties.c',
  'native/push.c',
  'native/regions.c',
  'native/run_up.c',
  'native/sample.c',
  'native/seeking.c',
  'native/tensor.c',
  'native/values.c',
)
subdir('cudavision')
meson.add_devenv({'PYTHONPATH': meson.current_build_dir()}, method: 'prepend')
