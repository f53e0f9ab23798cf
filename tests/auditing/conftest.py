import asyncio

import pytest

from jostle.auditing.folder import open_run
from jostle.auditing.recipe import make_plan
from jostle.auditing.run import Listener, run_audit


@pytest.fixture
def audit(tmp_path):
    """An audit without its report, graded by keywords."""

    def run(*arguments, out=tmp_path, listener=None, **settings):
        plan = make_plan(*arguments, **{"judge": "keywords", **settings})
        with open_run(out) as store:
            return asyncio.run(run_audit(plan, out, store, listener or Listener()))

    return run
