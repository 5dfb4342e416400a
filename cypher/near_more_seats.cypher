// The plans near a given one that elect more seats for an election's first party.
//
// It looks at the neighbours that the embedding holds (by default, 100 for a reference plan), and
// says how many those are. If none qualifies, one row with no plan gives that count.
//
// $embedding (embedding): An embedding that was stored with `embed --name`.
// $plan (plan): The plan to start from, such as the enacted one.
// $ensemble (ensemble): The ensemble that the neighbours should come from.
// $election (election): An election declared on its geography.
// $more (number = 1): The least gain in seats. If negative, the least loss.
// $limit (count = 10): How many plans to give.

WITH split($plan, ':') AS address, 'seats_' + $election AS score
WITH score, CASE size(address) WHEN 1 THEN $plan
  ELSE address[0] + ':' + CASE size(address) WHEN 3 THEN toInteger(address[1]) ELSE 0 END
    + ':' + toInteger(address[-1]) END AS address
MATCH (e:Graphplan:Embedding {name: $embedding}), (source:Graphplan:Ensemble {name: $ensemble})
WHERE e.hidden IS NULL AND score IN source.scores
OPTIONAL MATCH (e)-[:OWNS]->(at:Point {plan: address})-[:OF]->(start),
  (at)-[near:NEAR]->(other)-[:OF]->(p:Plan {ensemble: $ensemble})
WITH DISTINCT other.plan AS plan, near.distance AS distance, near.rank AS rank,
  p[score] AS seats, p[score] - start[score] AS gain
ORDER BY rank
WITH count(plan) AS searched,
  collect(CASE WHEN CASE WHEN $more < 0 THEN gain <= $more ELSE gain >= $more END
    THEN {plan: plan, distance: distance, seats: seats, gain: gain} END) AS found
UNWIND CASE size(found) WHEN 0 THEN [null] ELSE found[..toInteger($limit)] END AS f
RETURN f.plan AS plan, f.distance AS distance, f.seats AS seats, f.gain AS gain, searched
