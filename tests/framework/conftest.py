import inspect

import jsonschema
import pytest

from automovie_mcp import Client, controller


class Probe:
    """A server of one tool, `run`, that records what it was given."""

    def __init__(self, function, **options):
        function.__doc__ = function.__doc__ or "Run."
        self.cls = controller(**options)(
            type("Server", (), {"__doc__": "Call run.", "run": function})
        )
        self.controller = self.cls()
        self.client = Client(self.controller)
        self.definition = self.client.tools["run"]
        self.schema = self.definition["inputSchema"]
        self.output = self.definition.get("outputSchema")
        for schema in filter(None, (self.schema, self.output)):
            jsonschema.Draft202012Validator.check_schema(schema)

    def call(self, arguments=None):
        result = self.client.call("run", arguments)
        if self.output:
            jsonschema.validate(result, self.output, format_checker=jsonschema.FormatChecker())
        return result

    def error(self, arguments=None):
        outcome = self.client.send("run", arguments)
        assert outcome.is_error, outcome
        return outcome.value["error"]

    def problems(self, arguments=None, code="invalid_arguments"):
        error = self.error(arguments)
        assert error["code"] == code
        return {problem["path"]: problem for problem in error["problems"]}


class Taking(Probe):
    """`run(value)`."""

    def __init__(self, annotation, default=inspect.Parameter.empty, **options):
        def run(self, value):
            self.value = value

        run.__annotations__ = {"value": annotation, "return": None}
        run.__defaults__ = None if default is inspect.Parameter.empty else (default,)
        super().__init__(run, **options)
        self.property = self.schema["properties"]["value"]

    def got(self, value):
        self.call({"value": value})
        return self.controller.value

    def refused(self, value):
        vars(self.controller).clear()
        problems = self.problems({"value": value})
        assert not vars(self.controller), "the tool ran"
        return problems


def _giving(annotation, result, **options):
    def run(self):
        return result

    run.__annotations__ = {"return": annotation}
    return Probe(run, **options)


@pytest.fixture(scope="session")
def probe():
    return Probe


@pytest.fixture(scope="session")
def taking():
    return Taking


@pytest.fixture(scope="session")
def giving():
    return _giving
