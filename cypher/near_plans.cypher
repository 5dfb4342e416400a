// A plan's nearest neighbours in a stored embedding, by exact distance.
//
// An embedding by landmarks holds neighbours for its reference plans only. A plan that is not in
// the embedding, or has no neighbours there, gives one row with no neighbour.
//
// $embedding (embedding): An embedding that was stored with `embed --name`.
// $plan (plan): GEOGRAPHY/NAME, ENSEMBLE:STEP or ENSEMBLE:CHAIN:STEP.
// $limit (count = 10): How many plans to give.

WITH split($plan, ':') AS address
WITH CASE size(address) WHEN 1 THEN $plan
  ELSE address[0] + ':' + CASE size(address) WHEN 3 THEN toInteger(address[1]) ELSE 0 END
    + ':' + toInteger(address[-1]) END AS address
MATCH (e:Graphplan:Embedding {name: $embedding}) WHERE e.hidden IS NULL
OPTIONAL MATCH (e)-[:OWNS]->(at:Point {plan: address})-[near:NEAR]->(other)
RETURN DISTINCT other.plan AS plan, near.rank AS rank, near.distance AS distance
ORDER BY rank LIMIT toInteger($limit)
