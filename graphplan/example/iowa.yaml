# Flip against ReCom on Iowa's 99 counties, from the congressional plan enacted in 2011.
geography:
  file: iowa.geojson
  name: iowa
  id: GEOID10
  population: TOTPOP
  plans: [CD]

ensembles:
  flip:
    proposal: flip
    start: CD
    steps: 24900 # With the start, every 100th step makes 250 plans.
    thin: 100
    tolerance: 2%
    max_cut_edges: 2x
    seed: 1
  recom:
    proposal: recom
    start: CD
    steps: 24900
    thin: 100
    tolerance: 2%
    max_cut_edges: 2x
    seed: 1

figures: true
distances: true
report:
  title: Iowa's congressional plan of 2011
  weight: units
