"""North Carolina's 2011 and 2016 congressional plans lie beyond an ensemble; the judges' does not.

    python north_carolina_outliers.py DATA OUT

DATA holds rook.json (the 2010 voting districts, as GerryChain JSON) and the Districtr plans
congress_2011.json, congress_2016.json and congress_judge.json. A second run reuses what is stored.
"""

import sys
from pathlib import Path

import graphplan

data, out = map(Path, sys.argv[1:])
names = ["2011", "2016", "judge"]
plans = [f"nc2010/{name}" for name in names]

with graphplan.connect() as db:
    stored = {entry["name"] for entry in db.list()}
    if "nc2010" not in stored:
        state = db.load(data / "rook.json", name="nc2010", population="POP10")
        for name in names:
            state.add_plan(data / f"congress_{name}.json", name=name)
    if "nc2010-recom" not in stored:
        db.geography("nc2010").sample(
            "nc2010-recom", start="judge", steps=100_000, burn_in=4_000, thin=1_000, seed=1
        )

    print(db.distances(*plans).matrix)
    print(db.outliers(*plans, against="nc2010-recom", warm_up=0).to_string(index=False))
    embedding = db.embed("nc2010-recom", *plans)
    embedding.save(out / "nc-outliers.png", title="North Carolina's plans", overwrite=True)
    db.explain("nc2010/2016", "nc2010/judge").save(out / "nc-moves.png", overwrite=True)
