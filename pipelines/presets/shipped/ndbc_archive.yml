like: ndbc
about: Only its past years, from 2005 on.
takes:
  year: {about: The year., list: each}
fits:
  paths: []
source:
  parts: null
  url: '{host}/data/historical/stdmet/{station|lower}h{year}.txt.gz'
