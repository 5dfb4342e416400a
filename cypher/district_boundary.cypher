// The boundary of one district of the plan that `graphplan checkout` last copied onto its units.
//
// A row is a border with a unit of another district or, with no neighbour, a unit's part of the
// geography's own boundary. Lengths are in metres and add up to the district's perimeter. Where
// the geography has no lengths, only the borders with other districts are known.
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
CALL (u) {
  MATCH (u)-[edge:ADJACENT]-(v) WHERE v.district <> u.district
  RETURN v, edge.length AS length, edge.bridge AS bridge
  UNION ALL
  WITH u WHERE u.outer_length > 0
  RETURN null AS v, u.outer_length AS length, false AS bridge
}
RETURN g.checked_out AS plan, labels[u.district] AS district, u.id AS unit, v.id AS neighbour,
  labels[v.district] AS neighbour_district, length, bridge
ORDER BY u.index, v.index
