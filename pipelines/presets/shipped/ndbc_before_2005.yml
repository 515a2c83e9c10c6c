like: ndbc_archive
about: Its years up to 2004, whose files have no minutes.
fits:
  signs: {head: '\A(YY)?YY +MM +DD +hh +WD +WSPD +GST +WVHT'}
source:
  capture: {head: '\A\W*(?P<hours>Y+ +MM +DD +hh) +WD'}
  columns:
    time: {from: [YY*, MM, DD, hh], format: '%Y %m %d %H', fix: {pattern: '^(\d\d) ', to: '19$1 '}}
