// A score's mean, spread and quartiles over an ensemble.
//
// Plans whose score is missing are counted apart. Quartiles are interpolated, and the standard
// deviation divides by plans - 1.
//
// $ensemble (ensemble): The ensemble to summarise.
// $score (score): A score with one number a plan.
// $from_step (integer = 1): The first step to count. Step 0 never counts.

MATCH (e:Graphplan:Ensemble {name: $ensemble})-[:HAS_CHAIN]->(c)
WHERE e.hidden IS NULL AND $score IN e.scores
WITH c.number AS chain
MATCH (p:Plan {ensemble: $ensemble, chain: chain})
USING INDEX SEEK p:Plan(ensemble, chain, step)
WHERE p.step >= CASE WHEN $from_step < 1 THEN 1 ELSE $from_step END
WITH $score AS score, p[$score] AS value
RETURN score, count(value) AS plans, count(*) - count(value) AS missing, avg(value) AS mean,
  CASE WHEN count(value) > 1 THEN stDev(value) END AS standard_deviation,
  min(value) AS min, percentileCont(value, 0.25) AS lower_quartile,
  percentileCont(value, 0.5) AS median, percentileCont(value, 0.75) AS upper_quartile,
  max(value) AS max
