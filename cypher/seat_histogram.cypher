// How many plans give an election's first party each number of seats.
//
// A tied district is half a seat. Plans that have no seat count, because a district has no votes,
// are counted in a last row with no seats. The shares are of the other plans.
//
// $ensemble (ensemble): The ensemble to count.
// $election (election): An election declared on its geography.
// $from_step (integer = 1): The first step to count. Step 0 never counts.

MATCH (e:Graphplan:Ensemble {name: $ensemble})-[:HAS_CHAIN]->(c)
WITH e, c.number AS chain, 'seats_' + $election AS score
WHERE e.hidden IS NULL AND score IN e.scores
MATCH (p:Plan {ensemble: $ensemble, chain: chain})
USING INDEX SEEK p:Plan(ensemble, chain, step)
WHERE p.step >= CASE WHEN $from_step < 1 THEN 1 ELSE $from_step END
WITH p[score] AS seats, count(*) AS plans
WITH collect({seats: seats, plans: plans}) AS bars,
  sum(CASE WHEN seats IS NOT NULL THEN plans END) AS scored
UNWIND bars AS bar
RETURN bar.seats AS seats, bar.plans AS plans,
  CASE WHEN bar.seats IS NOT NULL THEN toFloat(bar.plans) / scored END AS share
ORDER BY seats
