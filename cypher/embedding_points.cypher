// Each plan's coordinates in a stored embedding.
//
// Distances between points only approximate those between plans: the stress says how well.
//
// $embedding (embedding): An embedding that was stored with `embed --name`.

MATCH (e:Graphplan:Embedding {name: $embedding})-[:OWNS]->(at:Point) WHERE e.hidden IS NULL
RETURN at.plan AS plan, at.x AS x, at.y AS y, e.stress AS stress
ORDER BY at.position
