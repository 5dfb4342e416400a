"""Neo4j reuses plans that it made while the database was small, so lookups must always seek."""

from graphplan.store import connection
from tests.layers import squares


def operators(plan):
    yield plan["operatorType"].partition("@")[0], plan["args"].get("Details", "")
    for child in plan.get("children", []):
        yield from operators(child)


def test_units_are_found_by_their_index_however_small_the_database(db, monkeypatch):
    sent, run = {}, connection.neo4j.ManagedTransaction.run

    def noting(transaction, query, parameters):
        sent[query] = parameters
        return run(transaction, query, parameters)

    with monkeypatch.context() as patch:
        patch.setattr(connection.neo4j.ManagedTransaction, "run", noting)
        geography = db.load(squares(2, 1), name="tiny", id="name", population="pop")
        geography.add_columns(squares(2, 1, votes=[3, 4])[["name", "votes"]])
        geography.numbers("votes")
    lookups = {
        query: parameters
        for query, parameters in sent.items()
        if ("UNWIND" in query and "index:" in query) or "<= u.index" in query
    }
    assert len(lookups) >= 5
    with db.store.session() as session:
        session.run("CALL db.prepareForReplanning()").consume()
        for query, parameters in lookups.items():
            plan = session.run(f"EXPLAIN {query}", parameters).consume().plan
            assert not [each for each in operators(plan) if "Scan" in each[0]], query
