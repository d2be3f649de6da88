foreach name : [
  '__init__.py', '_colours.py', '_command.py', '_comparison.py', '_libvmaf_log.py', '_outputs.py',
  '_pairing.py', '_scorer.py', '_scores.py', '_video.py', '_y4m.py',
]
  fs.copyfile(name, kwargs: installed + {'install_dir': package_dir / 'scoring'})
endforeach
