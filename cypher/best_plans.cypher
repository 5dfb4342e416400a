// The plans with the lowest or highest score, among those with another score within bounds.
//
// Ties go to the earlier chain and step. Each row says how many plans passed the filter, and how
// many could not be judged because a score is missing. If none passed and some could not be
// judged, one row with no plan gives that count.
//
// $ensemble (ensemble): The ensemble to search.
// $score (score): The score to rank by.
// $highest (boolean = false): Whether the best is the highest, and not the lowest.
// $filter (score = null): The score that the bounds apply to. By default, the one ranked by.
// $at_least (number = null): The filter's least value, which passes.
// $at_most (number = null): The filter's greatest value, which passes.
// $limit (count = 10): How many plans to give.
// $from_step (integer = 1): The first step to count. Step 0 never counts.

MATCH (e:Graphplan:Ensemble {name: $ensemble})-[:HAS_CHAIN]->(c)
WHERE e.hidden IS NULL AND $score IN e.scores AND coalesce($filter, $score) IN e.scores
WITH collect(c) AS chains, coalesce($filter, $score) AS bounded
CALL (chains, bounded) {
  UNWIND [c IN chains | c.number] AS chain
  MATCH (p:Plan {ensemble: $ensemble, chain: chain})
  USING INDEX SEEK p:Plan(ensemble, chain, step)
  WHERE p.step >= CASE WHEN $from_step < 1 THEN 1 ELSE $from_step END
  WITH p[$score] AS value, p[bounded] AS bound
  // Null, and so neither true nor false, where a missing score leaves it open.
  WITH value = value AND ($at_least IS NULL OR bound >= $at_least)
    AND ($at_most IS NULL OR bound <= $at_most) AS passes
  RETURN count(CASE WHEN passes THEN 1 END) AS passed, count(*) - count(passes) AS missing
}
CALL (chains, bounded) {
  UNWIND [c IN chains | c.number] AS chain
  MATCH (p:Plan {ensemble: $ensemble, chain: chain})
  USING INDEX SEEK p:Plan(ensemble, chain, step)
  WHERE p.step >= CASE WHEN $from_step < 1 THEN 1 ELSE $from_step END
  WITH chain, p.step AS step, p[$score] AS value, p[bounded] AS bound
  WHERE value IS NOT NULL AND ($at_least IS NULL OR bound >= $at_least)
    AND ($at_most IS NULL OR bound <= $at_most)
  WITH * ORDER BY CASE WHEN $highest THEN -value ELSE value END, chain, step LIMIT toInteger($limit)
  RETURN collect({chain: chain, step: step, value: value, bound: bound}) AS best
}
UNWIND CASE WHEN passed = 0 AND missing > 0 THEN [null] ELSE best END AS b
RETURN $ensemble + ':' + b.chain + ':' + b.step AS plan, b.chain AS chain, b.step AS step,
  b.value AS value, b.bound AS filter_value, passed, missing
