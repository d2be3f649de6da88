fuzz_replay = executable('replay', 'replay.c', 'targets.c', dependencies: elements_dep)
test('fuzz-replay', fuzz_replay, env: test_env, protocol: 'tap')

# tools/fuzz builds these with clang. They take the parsers' sources, so as to need no kernel.
sanitizers = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
fuzzed_deps = [gst_deps, math_dep, dependency('yaml-0.1', include_type: 'system')]
fuzzed = static_library('fuzzed',
  '../../elements/core/file.c',
  '../../elements/core/list.c',
  '../../elements/core/property.c',
  '../../elements/files/calibration.c',
  '../../elements/files/camera_keys.c',
  '../../elements/files/distortion.c',
  '../../elements/files/libsvm_text.c',
  '../../elements/files/lut_3dl.c',
  '../../elements/files/lut_file.c',
  '../../elements/files/lut_text.c',
  '../../elements/files/npy.c',
  '../../elements/files/other_formats.c',
  '../../elements/files/vmaf_file.c',
  '../../elements/files/vmaf_options.c',
  '../../elements/files/xml_file.c',
  '../../elements/files/yaml_file.c',
  '../../elements/measure/vmaf_model.c',
  '../../kernels/core/image.c',
  '../../kernels/quality/adm_sensitivity.c',
  'targets.c',
  vmaf_models,
  c_args: sanitizers,
  include_directories: root_include,
  dependencies: [fuzzed_deps, cudart_dep.partial_dependency(compile_args: true)],
  build_by_default: false,
)
foreach name, target : {
  'calibration': 'fuzz_calibration',
  'cube': 'fuzz_lut',
  'list': 'fuzz_list',
  'npy': 'fuzz_npy',
  'table': 'fuzz_lut',
  'vmaf': 'fuzz_vmaf',
}
  executable(name, 'libfuzzer.c',
    c_args: '-DCUV_FUZZ_TARGET=' + target,
    link_args: sanitizers,
    link_with: fuzzed,
    include_directories: root_include,
    dependencies: fuzzed_deps,
    build_by_default: false,
  )
endforeach
