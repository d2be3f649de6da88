# The package is put together in the build folder too, and is installed only into a wheel.
into_wheel = {
  'install': get_option('wheel'),
  'install_dir': python.get_install_dir() / 'cudavision',
  'install_tag': 'python-runtime',
}

foreach name : [
  '_regions.py', '_tap.py',
  '__init__.py', '_dlpack.py', '_fork.py', '_frame.py', '_native.pyi', '_pipeline.py', '_playback.py',
  '_plugin.py', '_sink.py', 'py.typed',
  '_arguments.py', '_batch.py', '_catalog.py', '_names.py', '_operation.py', '_text.py', 'ops.py', 'ops.pyi',
  '_feed.py', '_seeking.py', '_sources.py',
]
  fs.copyfile(name, kwargs: into_wheel)
endforeach

# Meson knows the stable ABI only from 1.3 on.
shared_module('_native', native_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  c_args: '-DPy_LIMITED_API=0x030a0000',
  dependencies: [app_dep, dependency('dl'), mapping_dep, python_dep],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--exclude-libs,ALL',
  kwargs: into_wheel,
)

custom_target('carried-plugin',
  input: plugin,
  output: 'libgstcudavision.so',
  command: ['ln', '--symbolic', '--relative', '--force', '@INPUT@', '@OUTPUT@'],
  build_by_default: true,
  kwargs: into_wheel,
)
