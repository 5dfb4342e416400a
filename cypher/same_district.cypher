// How often two units share a district, over every plan.
//
// $ensemble (ensemble): The ensemble to count.
// $unit (unit): One unit's id.
// $other (unit): The other unit's id.
// $from_step (integer = 1): The first step to count. Step 0 never counts.

MATCH (e:Graphplan:Ensemble {name: $ensemble})-[:ON]->(g) WHERE e.hidden IS NULL
MATCH (u:Unit {geography: g.name, id: $unit}) USING INDEX SEEK u:Unit(geography, id)
MATCH (v:Unit {geography: g.name, id: $other}) USING INDEX SEEK v:Unit(geography, id)
MATCH (e)-[:HAS_CHAIN]->(c)
WITH u.index AS i, v.index AS j, c.number AS chain
MATCH (p:Plan {ensemble: $ensemble, chain: chain})
USING INDEX SEEK p:Plan(ensemble, chain, step)
WHERE p.step >= CASE WHEN $from_step < 1 THEN 1 ELSE $from_step END
WITH i, j, p.assignment AS a
WITH i, j, count(CASE WHEN a[i] = a[j] THEN 1 END) AS together, count(*) AS plans
RETURN $unit AS unit, $other AS other, together, plans, toFloat(together) / plans AS share
