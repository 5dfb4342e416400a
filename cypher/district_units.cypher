// The units of one district of the plan that `graphplan checkout` last copied onto them.
//
// $geography (geography): The geography that the plan is checked out on.
// $district (district): The district's label in that plan.

MATCH (g:Graphplan:Geography {name: $geography})
WITH g, split(g.checked_out, ':') AS address
OPTIONAL MATCH (g)-[:HAS_PLAN]->(r) WHERE g.name + '/' + r.name = g.checked_out
OPTIONAL MATCH (c:Chain {ensemble: address[0], number: toInteger(address[1])})
USING INDEX SEEK c:Chain(ensemble, number)
WITH g, coalesce(r.labels, c.labels) AS labels
MATCH (g)-[:HAS_UNIT]->(u) WHERE labels[u.district] = toString($district)
RETURN g.checked_out AS plan, labels[u.district] AS district, u.id AS unit,
  u.population AS population
ORDER BY u.index
