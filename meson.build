project('gst-cudavision', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  cc.get_supported_arguments(
    '-ffp-contract=off', # so that a processor with FMA gives the same result
    '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
    '-Wmissing-prototypes',
    '-Wshadow',
    # Rows are bytes that are read and written as samples of any type.
    '-fno-strict-aliasing',
    # Lets loops that round and compare be vectorised. No result changes.
    '-fno-math-errno',
    '-fno-trapping-math',
  ),
  '-D_GNU_SOURCE',
  '-DGST_USE_UNSTABLE_API',
  '-DCUV_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)
root_include = include_directories('.')

math_dep = cc.find_library('m')
glib_dep = dependency('glib-2.0', version: '>= 2.68', include_type: 'system')
gst_deps = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-video-1.0']
  gst_deps += dependency(name, version: '>= 1.22', include_type: 'system')
endforeach
gstcuda_dep = dependency('gstreamer-cuda-1.0', version: '>= 1.22', include_type: 'system')
app_dep = dependency('gstreamer-app-1.0', include_type: 'system')
pango_dep = dependency('pangocairo', version: '>= 1.50', include_type: 'system')
analytics_dep = []
if gst_deps[0].version().version_compare('>= 1.24')
  analytics_dep = declare_dependency(
    dependencies: dependency('gstreamer-analytics-1.0', include_type: 'system'),
    compile_args: '-DCUV_HAVE_ANALYTICS',
  )
endif

python_wanted = get_option('wheel') ? true : get_option('python')
python = import('python').find_installation(pure: false, required: python_wanted)
# pip has fetched NVIDIA's wheels, for a machine with no toolkit.
if get_option('wheel') and not find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false).found()
  toolkit = run_command(python, '-c', 'import nvidia.cu13 as c; print(c.__path__[0])', check: true)
  meson.override_find_program('nvcc', find_program(toolkit.stdout().strip() / 'bin/nvcc'))
endif

subdir('kernels')
# The scripts in tools/ leave such a build on a machine with no GPU.
if gpu_architectures == ['compute_75']
  meson.add_install_script('sh', '-c', 'echo "$0" >&2',
    'Warning: these kernels are only for compute_75, so they use no tensor cores. For full speed, ' +
    'configure with -Dgpu_architectures=native,compute_75,compute_80 and install again.',
  )
endif
subdir('models')
subdir('elements')
subdir('plugin')
subdir('library')
subdir('python')
if not get_option('tests').disabled()
  test_env = {
    'G_TEST_SRCDIR': meson.project_source_root(),
    'GST_PLUGIN_PATH': meson.project_build_root() / 'plugin',
    'GST_REGISTRY': meson.project_build_root() / 'registry.bin',
  }
  subdir('examples')
  subdir('tests')
  subdir('tests/library')
  subdir('tools')
endif
