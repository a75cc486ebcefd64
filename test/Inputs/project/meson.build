project('app', 'c', 'cpp', default_options: ['buildtype=release'])

seed = configure_file(input: 'seed.in', output: 'seed.c', copy: true)
mix = static_library('mix', 'two words/mix.c', 'two words/unused.c', c_args: '-DSTEP=5')
spread = shared_library('spread', 'lib/spread.c', version: '1.2.0')
executable('app', 'main.cpp', 'tag.S', seed, link_with: [mix, spread])
