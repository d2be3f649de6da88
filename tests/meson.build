check_dep = dependency('gstreamer-check-1.0', required: get_option('tests'), include_type: 'system')
if not check_dep.found()
  subdir_done()
endif

kernel_tests = executable('kernel-tests',
  'kernels/bands.c',
  'kernels/batch.c',
  'kernels/blend.c',
  'kernels/color.c',
  'kernels/tonemap.c',
  'kernels/core.c',
  'kernels/deinterlace.c',
  'kernels/filter.c',
  'kernels/geometry.c',
  'kernels/grading.c',
  'kernels/linear.c',
  'kernels/main.c',
  'kernels/measure.c',
  'kernels/point.c',
  'kernels/resample.c',
  'kernels/rig.c',
  'kernels/segment.c',
  'kernels/select.c',
  'kernels/trace.c',
  'support/gpu.c',
  dependencies: elements_dep,
)
test('kernels', kernel_tests, env: test_env, protocol: 'tap', timeout: 600)

element_tests = executable('element-tests',
  '../plugin/memory/compat.c',
  '../plugin/regions.c',
  'elements/bed.c',
  'elements/buffers.c',
  'elements/color.c',
  'elements/deinterlace.c',
  'elements/color_balance.c',
  'elements/device.c',
  'elements/device_provider.c',
  'elements/geometry.c',
  'elements/graphcut.c',
  'elements/late_sides.c',
  'elements/life/changes.c',
  'elements/life/events.c',
  'elements/life/inputs.c',
  'elements/life/properties.c',
  'elements/life/running.c',
  'elements/life/setup.c',
  'elements/life/subject.c',
  'elements/lists.c',
  'elements/main.c',
  'elements/negotiation.c',
  'elements/operation.c',
  'elements/overlay.c',
  'elements/pair.c',
  'elements/pools.c',
  'elements/random_settings.c',
  'elements/regions.c',
  'elements/reports.c',
  'elements/selection.c',
  'elements/settings.c',
  'elements/side_pad_storm.c',
  'elements/side_pads.c',
  'elements/state.c',
  'elements/streams.c',
  'elements/tensor.c',
  'elements/tap.c',
  'support/gpu.c',
  get_option('b_sanitize') == 'thread' ? 'sanitizers/glib_locks.c' : [],
  dependencies: [
    analytics_dep,
    check_dep,
    dependency('gstreamer-controller-1.0', include_type: 'system'),
    elements_dep,
    gstcuda_dep,
  ],
)
# It watches the GPU's free memory, so nothing runs beside it.
test('elements', element_tests, env: test_env, protocol: 'tap', timeout: 600, depends: plugin, is_parallel: false)

subdir('bench')
subdir('endurance')
subdir('fuzz')
