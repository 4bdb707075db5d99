"""py2neo is past its end of life, so it is an optional extra that nothing else depends on."""

from importlib import import_module
from typing import Any

from fauxward.core.errors import InputError
from fauxward.graphdb.server.process import Address


def py2neo_graph(address: Address) -> Any:
    try:
        py2neo = import_module("py2neo")
    except ImportError as error:
        raise InputError(
            "This needs the extra `py2neo`: in a clone of Fauxward, run `pip install '.[py2neo]'`."
        ) from error
    return py2neo.Graph(address.uri, auth=(address.user, address.password), name=address.database)
