"""Make untagged photos searchable in Elasticsearch and OpenSearch.

`__init__.pyi` lists the API. Each name is imported on first use, so a search never loads NumPy.
"""


def __getattr__(name: str) -> object:
    import lazy_loader

    return lazy_loader.attach_stub(__name__, __file__)[0](name)
