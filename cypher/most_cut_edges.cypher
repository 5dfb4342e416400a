// The pairs of adjacent units that are most often in different districts.
//
// `plans` is the number of plans used. Ties go to the units that come first in the geography.
//
// $ensemble (ensemble): The ensemble to count.
// $limit (count = 20): How many edges to give.
// $sample (count = 1000): How many evenly spaced plans to use, if there are more.
// $from_step (integer = 1): The first step to count. Step 0 never counts.

MATCH (e:Graphplan:Ensemble {name: $ensemble})-[:ON]->(g) WHERE e.hidden IS NULL
// A chain's steps are evenly spaced, so its ends and its count place every plan. Plan i of the
// sample is the middle one of the i-th equal stretch of all the chains, laid end to end.
CALL (e) {
  MATCH (e)-[:HAS_CHAIN]->(c)
  WITH c.number AS chain
  MATCH (p:Plan {ensemble: $ensemble, chain: chain})
  USING INDEX SEEK p:Plan(ensemble, chain, step)
  WHERE p.step >= CASE WHEN $from_step < 1 THEN 1 ELSE $from_step END
  WITH chain, min(p.step) AS first, max(p.step) AS last, count(*) AS plans ORDER BY chain
  WITH collect({chain: chain, first: first, last: last, plans: plans}) AS runs, sum(plans) AS total
  WITH runs, total, CASE WHEN total < $sample THEN total ELSE toInteger($sample) END AS used
  UNWIND runs AS run
  WITH run, total, used,
    reduce(n = 0, r IN [r IN runs WHERE r.chain < run.chain] | n + r.plans) AS before,
    CASE run.plans WHEN 1 THEN 0 ELSE (run.last - run.first) / (run.plans - 1) END AS thin
  UNWIND [i IN range(0, used - 1) | (2 * i + 1) * total / (2 * used) - before] AS at
  WITH run.chain AS chain, run.first + at * thin AS step WHERE 0 <= at < run.plans
  MATCH (p:Plan {ensemble: $ensemble, chain: chain, step: step})
  USING INDEX SEEK p:Plan(ensemble, chain, step)
  RETURN collect(p.assignment) AS assignments
}
WITH g, assignments WHERE size(assignments) > 0
MATCH (g)-[:HAS_UNIT]->(u)-[edge:ADJACENT]->(v)
WITH u, v, edge, u.index AS i, v.index AS j, assignments
// Each group is one row. Grouping drops the plans, which sorting would hold again for every edge.
WITH u, v, edge, i, j, sum(size([a IN assignments WHERE a[i] <> a[j] | 1])) AS cut,
  max(size(assignments)) AS plans
ORDER BY cut DESC, i, j LIMIT toInteger($limit)
RETURN u.id AS unit, v.id AS other, cut, plans, toFloat(cut) / plans AS share,
  edge.length AS length, edge.bridge AS bridge
