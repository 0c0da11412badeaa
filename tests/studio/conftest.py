import shutil

import pytest
from productions import write
from studio.rig import FILES

from automovie_mcp import Client, Refusal
from automovie_mcp.production.compiler.run import compile_production
from automovie_mcp.production.project import Project
from automovie_mcp.studio.controller import Studio


@pytest.fixture(scope="session")
def depot(tmp_path_factory):
    root = tmp_path_factory.mktemp("depot")
    write(root, FILES)
    report = compile_production(Project.find(root))
    assert report.ok, report.findings
    return root


@pytest.fixture
def root(depot, tmp_path):
    """A compiled copy of the production, for one test to change."""
    return shutil.copytree(depot, tmp_path / "my film é")


class Caller(Client):
    def refusal(self, tool, **arguments):
        with pytest.raises(Refusal) as caught:
            self.call(tool, **arguments)
        return caught.value

    def nodes(self):
        nodes = self.call("project_inspect")["nodes"]
        return {node["id"]: list(node["at"].values()) for node in nodes}

    def job(self, tool, **arguments):
        return self.call("job_inspect", job_id=self.call(tool, **arguments)["job_id"], wait=50)

    def look(self):
        return self.job("viewport_capture")["result"]


@pytest.fixture
def open_studio(root):
    return lambda project=None: Caller(Studio(root, project))


@pytest.fixture
def studio(open_studio):
    with open_studio() as client:
        yield client
