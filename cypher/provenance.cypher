// How an ensemble was made: a row a chain, with its start, seed, settings, versions and digest.
//
// Settings, versions and provenance are JSON text. The status is the one last recorded: a run
// that was killed still reads as running here, while `graphplan show` looks for its process.
//
// $ensemble (ensemble): The ensemble to describe.

MATCH (e:Graphplan:Ensemble {name: $ensemble})-[:ON]->(g) WHERE e.hidden IS NULL
MATCH (e)-[:HAS_CHAIN]->(c)
RETURN e.name AS ensemble, g.name AS geography, e.status AS status, e.created AS created,
  e.seed AS seed, c.number AS chain, c.origin AS start, c.steps AS steps, c.plans AS plans,
  c.digest AS digest, g.fingerprint AS fingerprint, e.settings AS settings,
  e.versions AS versions, e.provenance AS provenance, e.scores AS scores
ORDER BY chain
